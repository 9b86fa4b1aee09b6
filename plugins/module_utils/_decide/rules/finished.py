# SPDX-License-Identifier: GPL-3.0-or-later
"""All pods and Jobs have finished, and their retention has passed."""

from __future__ import annotations

import typing as t

from ..._objects.types import Workload
from ..groups import Group
from ..verdicts import RuleContext
from .rule import Finding, Rule, passed


def still_needed(group: Group, context: RuleContext) -> str | None:
    """Why the job system may yet come back for one of the finished pods."""
    options = context.options
    for pod in group.pods if options.finished_when or options.unread_when else ():
        if options.finished_when and not pod.satisfies("finished_when"):
            return f"{pod} is {pod.phase} but does not satisfy finished_when"
        if options.unread_when and pod.satisfies("unread_when"):
            event = f"{pod} has yet to be read by its job system. It ended"
            if not (finding := passed(event, context.since(pod.last_change), "unread_ttl", options.unread_ttl)).selects:
                return finding.detail
    return None


def _find(group: Group, context: RuleContext) -> Finding | None:
    if not group.has_finished:
        return None
    if detail := still_needed(group, context):
        return Finding(False, detail)
    deciding: t.Sequence[Workload] = group.jobs or group.pods
    elapsed = context.since(group.last_change)
    if any(workload.phase == "Failed" for workload in deciding):
        return passed("Failed", elapsed, "failed_ttl", context.options.failed_ttl)
    return passed("Succeeded", elapsed, "succeeded_ttl", context.options.succeeded_ttl)


def is_still_finished(group: Group, context: RuleContext) -> bool:
    """Retention is not asked again: deleting one pod changes the status of its Job."""
    return not group.unfinished and not still_needed(group, context)


FINISHED = Rule(
    "finished",
    _find,
    recheck=is_still_finished,
    finishes_half_done=False,
    takes_long_running=True,
    yields_to_owners=True,
)
