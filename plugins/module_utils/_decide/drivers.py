# SPDX-License-Identifier: GPL-3.0-or-later
"""Jobs whose driver may run outside the cluster, such as Spark's in client mode. They can be alive with no pod."""

from __future__ import annotations

from .._objects.types import Obj, Pod
from .._options.policy import Policy
from .groups import Group
from .verdicts import Reason, Verdict


def needed_by_unseen_driver(group: Group, policy: Policy) -> list[Obj]:
    """The companions about which only the job's id can tell."""
    needed = [obj for obj in group.companions if obj.kind in policy.driver_kinds and not obj.owners]
    pods = (member for member in group.members if isinstance(member, Pod) and needed and policy.driver_selectors)
    has_driver = any(all(wanted.met_by(pod.labels) for wanted in policy.driver_selectors) for pod in pods)
    return [] if has_driver else needed


def keep_for_driver(verdict: Verdict, policy: Policy) -> None:
    """Only the scan asks this: a delete would no longer see the driver that it has just removed."""
    if not (verdict.going and policy.driver_kinds):
        return
    ids = verdict.group.job_ids
    # A group that is among the active ids has nothing going.
    if ids and (policy.active_ids is not None or (policy.cancelled_ids or frozenset()).issuperset(ids)):
        return
    for obj in verdict.going.intersection(needed_by_unseen_driver(verdict.group, policy)):
        why = Reason("unseen_driver", f"A driver outside the cluster may still need {obj}; active_ids would tell")
        verdict.going.remove(obj)
        verdict.exceptions[obj] = why
        if not verdict.going and verdict.state == "orphaned":
            verdict.state, verdict.why = "retained", why
