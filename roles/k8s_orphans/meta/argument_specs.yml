---
argument_specs:
  main:
    short_description: Report or delete what job systems leave behind on Kubernetes
    description:
      - Scans, prints a table and, in V(delete) mode, deletes.
      - The delete's result is left in C(k8s_orphans_result).
    options: &options
      k8s_orphans_mode:
        description: Whether to delete. Deleting needs a preset, selectors or a plan file; a report falls back to preset V(any).
        type: str
        choices: [report, delete]
        default: report
      k8s_orphans_preset:
        description: Defaults for a job system.
        type: str
        choices: [any, dstack, armada, buildkite, gitlab_runner, spark, airflow, jenkins, arc, tekton, argo]
      k8s_orphans_namespaces:
        description: The namespaces to scan; by default, the context's.
        type: list
        elements: str
      k8s_orphans_all_namespaces:
        description: Scan the whole cluster but for its system namespaces.
        type: bool
      k8s_orphans_label_selectors:
        description: Label selectors, all of which must match.
        type: list
        elements: str
      k8s_orphans_group_by:
        description: The label keys that objects of one group share.
        type: list
        elements: str
      k8s_orphans_connection:
        description: The connection options of both modules, such as C(kubeconfig) and C(context).
        type: dict
        default: {}
      k8s_orphans_scan_options:
        description: Any other options of M(kubesweep.orphans.k8s_orphan_facts).
        type: dict
        default: {}
      k8s_orphans_delete_options:
        description: Any other options of M(kubesweep.orphans.k8s_orphan_delete).
        type: dict
        default: {}
      k8s_orphans_plan_file:
        description: A saved plan on the controller, to use instead of scanning.
        type: path
      k8s_orphans_report_dir:
        description: A folder on the controller for each host's reports, and for a fleet's index.
        type: path
      k8s_orphans_report_formats:
        description: The reports to write. V(json) is the plan.
        type: list
        elements: str
        choices: [json, md, html, csv, prom]
        default: [json, md, html, csv, prom]
      k8s_orphans_fail_on_orphans:
        description: Fail, once the reports are written, if a run that does not delete finds orphaned groups.
        type: bool
        default: false
      k8s_orphans_in_process:
        description: Whether local tasks may run inside Ansible's worker, which is faster than a process of their own.
        type: bool
        default: true
  report:
    short_description: Scan and report, and never delete
    description: Ignores O(k8s_orphans_mode) and O(k8s_orphans_plan_file).
    options: *options
  apply:
    short_description: Use a saved plan, and never scan in its place
    description: Fails without O(k8s_orphans_plan_file).
    options: *options
