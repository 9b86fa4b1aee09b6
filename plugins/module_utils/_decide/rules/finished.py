# SPDX-License-Identifier: GPL-3.0-or-later
"""All pods and Jobs have finished, and their retention has passed."""

from __future__ import annotations

import typing as t

from ..._objects.types import Pod, Workload
from ..groups import Group
from ..verdicts import RuleContext
from .rule import Finding, Rule, passed


def unreported(group: Group, context: RuleContext) -> Pod | None:
    """A pod that has yet to satisfy finished_when."""
    if not context.options.finished_when:
        return None
    return next((pod for pod in group.pods if not pod.satisfies("finished_when")), None)


def _find(group: Group, context: RuleContext) -> Finding | None:
    if not group.has_finished:
        return None
    if pod := unreported(group, context):
        return Finding(False, f"{pod} is {pod.phase} but does not satisfy finished_when")
    deciding: t.Sequence[Workload] = group.jobs or group.pods
    elapsed = context.since(group.last_change)
    if any(workload.phase == "Failed" for workload in deciding):
        return passed("Failed", elapsed, "failed_ttl", context.options.failed_ttl)
    return passed("Succeeded", elapsed, "succeeded_ttl", context.options.succeeded_ttl)


def is_still_finished(group: Group, context: RuleContext) -> bool:
    """Retention is not asked again: deleting one pod changes the status of its Job."""
    return not group.unfinished and not unreported(group, context)


FINISHED = Rule("finished", _find, recheck=is_still_finished, finishes_half_done=False, takes_long_running=True)
