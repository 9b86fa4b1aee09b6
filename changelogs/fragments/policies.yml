---
major_changes:
  - k8s_orphan_facts - ``policies`` judges a cluster by an ordered list of policies, in one scan and one plan.
    ``preset=auto`` is one policy for each job system.
minor_changes:
  - k8s_orphan_facts - add the rules ``sidecar``, ``crash_loop``, ``dead_node`` and ``unused``, ``job_kinds`` and the preset ``ray``.
    All are off by default. ``audit`` lists what looks like junk though no policy takes it.
  - k8s_orphan_facts - ``notice`` announces a group before it goes. The delete's result has ``announced`` and ``withdrawn``.
  - k8s_orphan_facts - add ``namespace_selectors``, globs in ``namespaces``, ``keep_last``, ``series_label`` and ``evicted_ttl``.
  - k8s_orphan_facts - add ``report_by``, ``prices`` and ``explain``. Each group says what it ``holds`` and when it is due,
    and a failed pod how it ``ended``. ``summary.reclaimable`` has ``storage_bytes``.
