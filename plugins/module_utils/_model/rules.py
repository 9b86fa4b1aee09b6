# SPDX-License-Identifier: GPL-3.0-or-later
"""The rules that judge one group at a time. The first that selects a group gives it its reason."""

from __future__ import annotations

import typing as t
from collections.abc import Callable

from .groups import Group
from .kinds import POD
from .markers import expiries
from .objects import Obj, Pod, Ref, Workload
from .times import NEVER, Duration, parse_time, roughly
from .verdicts import Case, Why


class Finding(t.NamedTuple):
    selects: bool
    detail: str  # why it does, or why not yet


# A rule returns None when it has nothing to say about a group.
Rule = Callable[[Group, Case], "Finding | None"]


def _passed(event: str, elapsed: float, option: str, limit: Duration) -> Finding:
    return Finding(elapsed >= limit, f"{event} {roughly(elapsed)} ago; {option} is {limit}")


def _old_enough(claim: str, group: Group, case: Case) -> Finding:
    age = case.since(group.newest_created)
    return _passed(f"{claim}; newest object created", age, "min_age", case.settings.min_age)


def unreported(group: Group, case: Case) -> Pod | None:
    """A pod that has yet to satisfy finished_when."""
    if not case.settings.finished_when:
        return None
    return next((pod for pod in group.pods if not pod.satisfies("finished_when")), None)


def finished(group: Group, case: Case) -> Finding | None:
    if not group.has_finished:
        return None
    if pod := unreported(group, case):
        return Finding(False, f"{pod} is {pod.phase} but does not satisfy finished_when")
    deciding: t.Sequence[Workload] = group.jobs or group.pods
    elapsed = case.since(group.last_change)
    if any(workload.phase == "Failed" for workload in deciding):
        return _passed("Failed", elapsed, "failed_ttl", case.settings.failed_ttl)
    return _passed("Succeeded", elapsed, "succeeded_ttl", case.settings.succeeded_ttl)


def podless(group: Group, case: Case) -> Finding | None:
    if group.workloads or not group.companions:
        return None
    return _old_enough("No pod", group, case)


def inactive(group: Group, case: Case) -> Finding | None:
    if case.settings.active_ids is None or not group.unfinished or not group.job_ids:
        return None
    return _old_enough(f"Not among the {len(case.settings.active_ids)} active ids", group, case)


def cancelled(group: Group, case: Case) -> Finding | None:
    ids = case.settings.cancelled_ids
    if not ids or not group.unfinished or not group.job_ids or not ids.issuperset(group.job_ids):
        return None
    if started := next((pod for pod in group.pods if pod.phase != "Pending"), None):
        return Finding(False, f"Cancelled, but {started} is {started.phase} and is left to its agent")
    return Finding(True, f"Cancelled with {len(group.pods)} Pending and no started pods")


def stuck(group: Group, case: Case) -> Finding | None:
    findings = [_stuck_pod(pod, case) for pod in group.pods if not pod.finished]
    # The pod that is furthest from stuck speaks for the group.
    return min(filter(None, findings)) if findings and all(findings) else None


def _stuck_pod(pod: Pod, case: Case) -> Finding | None:
    settings, findings = case.settings, []
    if pod.container_error and pod.started and settings.image_error_ttl != NEVER:
        event = f"{pod} is in {pod.container_error}, last changed"
        findings.append(_passed(event, case.since(pod.last_change), "image_error_ttl", settings.image_error_ttl))
    if pod.phase == "Pending" and settings.pending_ttl != NEVER:
        event = f"{pod} is Pending, created"
        findings.append(_passed(event, case.since(pod.created), "pending_ttl", settings.pending_ttl))
    return max(findings, default=None)


def abandoned(group: Group, case: Case) -> Finding | None:
    limit = case.settings.abandoned_ttl
    if limit == NEVER:
        return None
    # A group whose anchor exists never reaches the rules.
    if anchors := _anchor_names(group, case):
        event = f"Pod {anchors[0]} is gone; newest object created"
        return _passed(event, case.since(group.newest_created), "abandoned_ttl", limit)
    beats = [_heartbeat(pod, case) for pod in group.pods]
    if beats and all(beats):
        return _passed("Last heartbeat", case.since(max(filter(None, beats))), "abandoned_ttl", limit)
    return None


def _anchor_names(group: Group, case: Case) -> list[str]:
    key = case.settings.anchor_pod_label
    return sorted({member.labels.get(key, "") for member in group.members} - {""}) if key else []


def _heartbeat(obj: Obj, case: Case) -> float | None:
    text = obj.annotations.get(case.settings.heartbeat_annotation or "", "").strip()
    try:
        if not text.isdigit():
            return parse_time(text)
        # Ten digits are seconds and thirteen are milliseconds. Anything else is not a time of this century.
        return {10: int(text), 13: int(text) / 1000}.get(len(text))
    except ValueError:
        return None


def expired(group: Group, case: Case) -> Finding | None:
    if not case.settings.honor_expiry_markers:
        return None
    marks = [(when, mark, workload.name) for workload in group.workloads for when, mark in expiries(workload)]
    if not marks:
        return None
    when, mark, name = max(marks)  # Keeping wins a conflict.
    if not mark.readable:
        case.warnings.add(f"{name} in {group.namespace} has {mark}, so it does not expire.")
    if case.since(when) >= 0:
        return Finding(True, f"{mark} passed {roughly(case.since(when))} ago")
    return Finding(False, f"Has {mark}" + (f", which passes in {roughly(-case.since(when))}" if when < NEVER else ""))


def custom(group: Group, case: Case) -> Finding | None:
    if not case.settings.orphan_when or not group.pods or not all(pod.satisfies("orphan_when") for pod in group.pods):
        return None
    return _old_enough("Every pod satisfies orphan_when", group, case)


# over_quota (quota.py) and stale_claim (claims.py) depend on what becomes of other groups, so they run later.
RULES: dict[str, Rule] = {
    rule.__name__: rule for rule in (finished, podless, inactive, cancelled, stuck, abandoned, expired, custom)
}


def sign_of_life(group: Group, case: Case) -> Why | None:
    """What makes a group active, whatever any rule would say."""
    for job_id in group.job_ids if case.settings.active_ids else ():
        if job_id in (case.settings.active_ids or ()):
            return Why("active_id", f"Job id {job_id} is among the active ids")
    if group.outsider:
        return Why("shared_labels", f"{group.outsider} has the group's labels and has not finished")
    for name in _anchor_names(group, case):
        if Ref(POD, group.namespace, name) in case.snapshot.by_ref:
            return Why("anchor", f"Its anchor, Pod {name}, exists")
    return None
