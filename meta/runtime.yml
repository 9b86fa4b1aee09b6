---
requires_ansible: ">=2.16.0"
action_groups:
  k8s:
    - k8s_orphan_facts
    - k8s_orphan_delete
