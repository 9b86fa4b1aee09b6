# SPDX-License-Identifier: GPL-3.0-or-later
"""Custom resources that stand for a job, and how each shows that it has ended."""

from __future__ import annotations

import typing as t

from .kinds import CONFIG_MAP, SECRET, VOLUME_CLAIM, Kind
from .references import ANY_NAMED, ReferrerKind, under

# What an unfinished one needs for the pods that it has yet to start, wherever it keeps their templates.
_NAMES = {SECRET: ["**.*secret*", ANY_NAMED], CONFIG_MAP: ["**.*configmap*", ANY_NAMED], VOLUME_CLAIM: ["**.claimName"]}
TEMPLATES = ReferrerKind(under("spec", _NAMES), under("status.storedWorkflowTemplateSpec", _NAMES))


class JobKind(t.NamedTuple):
    """The texts are JMESPath."""

    kind: Kind
    succeeded_when: str
    failed_when: str
    finished_at: str
    ttl: str | None = None  # the seconds for which its owner wants it after that
    parts: tuple[Kind, ...] = ()  # custom resources between it and its pods
    borrows: str | None = None  # the name of another's first part, which it uses until it has finished


def _condition(name: str, status: str = "True") -> str:
    return f"status.conditions[?type == '{name}' && status == '{status}']"


def _by_conditions(kind: Kind, success: str, failed_when: str = _condition("Failed"), **traits: t.Any) -> JobKind:
    ends = f"status.conditions[?(type == '{success}' || type == 'Failed') && status == 'True'].lastTransitionTime"
    return JobKind(kind, _condition(success), failed_when, f"status.completionTime || ({ends} | [-1])", **traits)


def _tekton(kind: Kind, *parts: Kind) -> JobKind:
    """A run that is to be retried goes back to Unknown."""
    return JobKind(
        kind, _condition("Succeeded"), _condition("Succeeded", "False"), "status.completionTime", None, parts
    )


_TASK_RUN = Kind("TaskRun", "tekton.dev")
_JOB_SET = Kind("JobSet", "jobset.x-k8s.io")
# Argo records the pods' results and archives the Workflow after it has set the phase.
_ARGO_DONE = (
    """metadata.labels."workflows.argoproj.io/completed" != 'false'"""
    """ && metadata.labels."workflows.argoproj.io/workflow-archiving-status" != 'Pending'"""
)
_RAY_COMPLETE = "status.jobDeploymentStatus == 'Complete'"
_RAY_BROKEN_OFF = "contains(['FAILED', 'STOPPED'], status.jobStatus)"
# It runs after all once its runtime is installed.
_TRAINING_FAILED = "status.conditions[?type == 'Failed' && status == 'True' && reason != 'TrainingRuntimeNotSupported']"

JOB_KINDS = {
    job_kind.kind: job_kind
    for job_kind in (
        _tekton(Kind("PipelineRun", "tekton.dev"), _TASK_RUN),
        _tekton(_TASK_RUN),
        JobKind(
            Kind("Workflow", "argoproj.io"),
            f"status.phase == 'Succeeded' && {_ARGO_DONE}",
            f"(status.phase == 'Failed' || status.phase == 'Error') && {_ARGO_DONE}",
            "status.finishedAt",
            "max([spec.ttlStrategy.*, status.storedWorkflowTemplateSpec.ttlStrategy.*][])",
        ),
        JobKind(
            Kind("SparkApplication", "sparkoperator.k8s.io"),
            "status.applicationState.state == 'COMPLETED'",
            "status.applicationState.state == 'FAILED'",
            "status.terminationTime",
            "spec.timeToLiveSeconds",
        ),
        JobKind(
            Kind("RayJob", "ray.io"),
            f"{_RAY_COMPLETE} && !{_RAY_BROKEN_OFF}",
            f"status.jobDeploymentStatus == 'Failed' || ({_RAY_COMPLETE} && {_RAY_BROKEN_OFF})",
            "status.endTime",
            "spec.ttlSecondsAfterFinished",
            (Kind("RayCluster", "ray.io"),),
            'spec.clusterSelector."ray.io/cluster"',
        ),
        _by_conditions(Kind("PyTorchJob", "kubeflow.org"), "Succeeded", ttl="spec.runPolicy.ttlSecondsAfterFinished"),
        _by_conditions(Kind("TrainJob", "trainer.kubeflow.org"), "Complete", _TRAINING_FAILED, parts=(_JOB_SET,)),
        _by_conditions(_JOB_SET, "Completed", ttl="spec.ttlSecondsAfterFinished"),
    )
}
