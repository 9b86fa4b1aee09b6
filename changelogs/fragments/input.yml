---
minor_changes:
  - Check all variables, options and folders before the first write, in check mode too. A mistake gets one line with the
    nearest right spelling. A variable that looks like one of ours, such as ``k8s_orphans_dry_run``, is now refused.
  - Lists may be given as lines of text, and lists work inside ``a=1,b=2``. Missing folders for journals are made.
  - The console names the cluster and scope, shows each verdict's detail, and leads with the result of a delete.
bugfixes:
  - The playbook ``apply`` keeps to ``k8s_orphans_namespaces``, and refuses scan options that disagree with the plan.
  - The option ``exclude_namespaces`` adds to the system namespaces. To scan those, name them or give an empty list.
  - Refuse the duration ``1M``, and expressions that a slip makes true of everything or of nothing. Warn of a duration
    without a unit.
  - Read ``active_ids`` that a command, a file or YAML has garbled so that their jobs are kept.
  - The playbooks ``cleanup`` and ``apply`` delete nothing on a host whose inventory sets ``k8s_orphans_mode`` to ``report``.
