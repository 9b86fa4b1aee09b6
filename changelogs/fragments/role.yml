---
minor_changes:
  - The role takes ``k8s_orphans_policies``, ``k8s_orphans_report_by``, ``k8s_orphans_explain`` and ``k8s_orphans_prices``.
    Several presets in ``k8s_orphans_preset`` are one policy each.
  - The role writes all report files in one step, which is faster. ``k8s_orphans_report_name`` names them.
  - The variable ``k8s_orphans_fail_above`` fails a run whose orphans, oldest orphan, devices or monthly cost are above a bound.
  - The role sets the custom stat ``k8s_orphans`` to its summary, added up over the fleet, for AWX workflows.
bugfixes:
  - A run that deletes refuses an extra variable ``k8s_orphans_result``, which hid the delete's result and its failure.
