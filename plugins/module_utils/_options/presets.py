# SPDX-License-Identifier: GPL-3.0-or-later
"""Presets: defaults for the scan's options, and nothing else. Any of them can be written as task arguments."""

from __future__ import annotations

from .._objects.types import Json

PRESETS: dict[str, Json] = {
    "any": {},
    "dstack": {
        # Jump pods, gateways and volumes carry managed-by=dstack too, and must stay.
        "label_selectors": ["app.kubernetes.io/name=dstack-job"],
        "group_by": ["app.kubernetes.io/instance"],
        "companion_names": {"Service": "{pod}-service", "Secret": "{pod}-registry-auth"},
        "usage_checks": ["Pod"],
    },
    "armada": {
        "label_selectors": ["armada_job_id"],
        "group_by": ["armada_job_id", "armada_queue_id", "armada_pod_number"],
        "job_id_label": "armada_job_id",
        "kinds": ["Service", "Ingress"],
        # The executor annotates a pod with its phase once it has reported that phase.
        "finished_when": "contains(keys(metadata.annotations || `{}`), status.phase)",
        "succeeded_ttl": "3m",
        "failed_ttl": "10m",
        "max_finished": 1000,
        "queue_label": "armada_queue_id",
        "delete_on_finish": ["Service", "Ingress"],
        "usage_checks": ["Pod"],
    },
    "buildkite": {
        "label_selectors": ["buildkite.com/job-uuid"],
        "group_by": ["buildkite.com/job-uuid"],
        "kinds": [],
    },
    "gitlab_runner": {
        # Later jobs reuse this label's value, so it selects and never groups.
        "label_selectors": ["job.runner.gitlab.com/pod"],
        "job_id_label": "job.runner.gitlab.com/id",
        "reused_labels": ["job.runner.gitlab.com/pod", "pod"],
    },
    "spark": {
        "label_selectors": ["spark-app-selector"],
        "group_by": ["spark-app-selector"],
        "kinds": ["Service", "ConfigMap"],
        # In client mode the driver makes its executors' ConfigMap once, and may then go for hours without a pod.
        "driver_selectors": ["spark-role=driver"],
        "driver_kinds": ["ConfigMap"],
    },
    "airflow": {
        "label_selectors": ["dag_id", "task_id", "try_number", "airflow_version"],
        "group_by": ["dag_id", "task_id", "run_id", "try_number", "map_index"],
        "kinds": [],
        "main_containers": ["base"],
        # A deferred or retried task comes back for its pod, and labels it once it has the result.
        "unread_when": "metadata.labels.kubernetes_pod_operator && !(metadata.labels.already_checked)",
    },
    "awx": {
        "label_selectors": ["ansible-awx", "ansible-awx-job-id"],
        # Every installation counts its jobs from 1.
        "group_by": ["ansible-awx-job-id", "ansible-awx"],
        "job_id_label": "ansible-awx-job-id",
        # Its only Secret is for pulling images, and all jobs with that credential share it.
        "kinds": [],
        "main_containers": ["worker"],
    },
    "prefect": {
        "label_selectors": ["prefect.io/flow-run-id"],
        "group_by": ["prefect.io/flow-run-id"],
        # The worker makes a run's Secret before its Job, and gives it its owner only afterwards.
        "kinds": ["Secret"],
        "main_containers": ["prefect-job"],
        "queue_label": "prefect.io/deployment-id",
        "series_label": "prefect.io/deployment-id",
    },
    "dagster": {
        # A run and its steps are one group, so the steps' Jobs stay while the run may read them.
        "label_selectors": ["dagster/run-id"],
        "group_by": ["dagster/run-id"],
        "kinds": [],
    },
    "jenkins": {
        "label_selectors": ["kubernetes.jenkins.io/controller"],
        "kinds": ["PersistentVolumeClaim"],
        "heartbeat_annotation": "kubernetes.jenkins.io/last-refresh",
    },
    "arc": {
        "label_selectors": ["runner-pod"],
        "group_by": ["runner-pod"],
        "kinds": ["Secret"],
        "anchor_pod_label": "runner-pod",
    },
    "tekton": {
        "label_selectors": ["tekton.dev/taskRun"],
        "group_by": ["tekton.dev/taskRunUID"],
        "kinds": [],
        "ignore_owners": ["TaskRun.tekton.dev"],
        # A TaskRun that has not recorded its pod's result would run the task again.
        "await_owners": ["TaskRun.tekton.dev"],
    },
    "argo": {
        # The controller reads the result of collecting artifacts from that pod, and never labels it.
        "label_selectors": ["workflows.argoproj.io/workflow", "workflows.argoproj.io/component!=artifact-gc"],
        "group_by": ["workflows.argoproj.io/workflow"],
        "kinds": [],
        # The controller sets this once the pod's result is recorded in the Workflow.
        "finished_when": "metadata.labels.\"workflows.argoproj.io/completed\" == 'true'",
        "ignore_owners": ["Workflow.argoproj.io"],
        "await_owners": ["Workflow.argoproj.io"],
    },
    "ray": {
        # The operator replaces a cluster's pods, which never finish, so only deleting the RayJob frees them.
        "label_selectors": ["app.kubernetes.io/created-by=kuberay-operator"],
        "job_kinds": ["RayJob"],
    },
}

AUTO = "auto"  # one policy for each of these
AUTO_PRESETS = (*(name for name in PRESETS if name != "any"), "any")

# For systems whose leaked pods never finish: the options that can find them, and the warning if none is set.
NEEDS = {
    "dstack": (
        ("job_source", "active_ids", "orphan_when"),
        "dstack's pods restart for ever, so a leaked one looks like a live one. Set job_source to tell them apart.",
    ),
}

JOINED = ("label_selectors", "skip_rules", "references", "await_owners", "driver_kinds")
OPERATORS = {"finished_when": "&&", "keep_when": "||", "unread_when": "||"}


def lay_over(preset: Json, options: Json, joined: tuple[str, ...] = JOINED) -> Json:
    """An explicit option replaces the preset's, but never its safety."""
    merged = {**preset, **options}
    for name in preset.keys() & options.keys():
        if name in joined:
            merged[name] = [*preset[name], *options[name]]
        elif name in OPERATORS:
            merged[name] = f"({preset[name]}) {OPERATORS[name]} ({options[name]})"
    return merged
