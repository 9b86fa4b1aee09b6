---
minor_changes:
  - k8s_orphan_delete - add ``archive_dir`` and ``log_lines``, which store each pod's verdict, manifest and logs before it
    goes. They need ``get`` on ``pods/log``. The result and the reports point to each record.
  - k8s_orphan_delete - add ``events``, which creates one Kubernetes Event for each group that is announced or deleted. It
    needs ``create`` on ``events``.
  - k8s_orphan_delete - journal lines have ``detail`` and ``policy``. Their ``format`` is still 1.
