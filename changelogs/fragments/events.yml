---
major_changes:
  - Add the Event-Driven Ansible source ``kubesweep.orphans.orphans``, and the rulebooks ``cleanup`` and ``cleanup_job_template``.
minor_changes:
  - k8s_orphan_facts - ``only_namespaces`` narrows one run within its usual scope.
