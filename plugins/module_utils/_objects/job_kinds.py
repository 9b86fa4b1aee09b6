# SPDX-License-Identifier: GPL-3.0-or-later
"""Custom resources that stand for a job, and how each shows that it has ended."""

from __future__ import annotations

import typing as t

from .kinds import Kind


class JobKind(t.NamedTuple):
    """JMESPath expressions."""

    succeeded_when: str
    failed_when: str


def _condition(name: str, status: str) -> str:
    return f"status.conditions[?type == '{name}' && status == '{status}']"


JOB_KINDS = {
    # A TaskRun that is to be retried goes back to Unknown.
    Kind("TaskRun", "tekton.dev"): JobKind(_condition("Succeeded", "True"), _condition("Succeeded", "False")),
    Kind("Workflow", "argoproj.io"): JobKind(
        "status.phase == 'Succeeded'", "status.phase == 'Failed' || status.phase == 'Error'"
    ),
}
