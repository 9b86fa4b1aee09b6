---
minor_changes:
  - The playbook ``kubesweep.orphans.audit`` reports orphans and suspects across the cluster. It needs no variables and only
    reads. With a report folder it also writes a starter policy file.
  - Every report format shows an audit's suspects. In ``csv`` and ``prom`` they have columns and metrics of their own.
  - Reports show groups under notice, the actions ``force``, ``announce`` and ``withdraw``, and the results ``announced`` and
    ``withdrawn``. The CSV report has the new column ``rule``.
