# SPDX-License-Identifier: GPL-3.0-or-later
"""From groups to judgements: rules, then protections, then the rules that depend on the outcome."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from .claims import staleness
from .errors import OrphansError, shown
from .groups import Group
from .objects import DeviceClaim, Obj, Pod, Service, Workload
from .protections import RELEASE_PROTECTIONS, Hearing, first_protection, protect
from .quota import over_quota
from .rules import RULES, sign_of_life, unreported
from .verdicts import Case, Judgement, Why


def judge(groups: Sequence[Group], case: Case) -> list[Judgement]:
    judgements = {group.id: _apply_rules(group, case) for group in groups if not group.user_claim}
    for group, detail in _beyond_quota(list(judgements.values()), case):
        judgements[group.id] = _orphaned(group, Why("over_quota", detail))
    leaving = leaving_with(judgements.values(), case)
    protect(judgements.values(), case, leaving)
    for group in groups:
        if claim := group.user_claim:
            judgements[group.id] = _judge_claim(group, claim, case, leaving)
    return [judgements[group.id] for group in groups]


def leaving_with(judgements: Iterable[Judgement], case: Case) -> set[Obj]:
    leaving = {obj for obj in case.snapshot.objects if obj.being_deleted}
    return leaving.union(*(judgement.going for judgement in judgements))


def _apply_rules(group: Group, case: Case) -> Judgement:
    if why := sign_of_life(group, case):
        return Judgement(group, "active", why)
    selected, why = _first_finding(group, case)
    if not group.workloads:
        return _without_workloads(group, selected, why)
    if selected and why:
        return _orphaned(group, why)
    if unfinished := group.unfinished:
        detail = why.detail if why else f"{unfinished[0]} is {unfinished[0].phase}"
        return Judgement(group, "active", Why("unfinished", detail))
    if protection := first_protection(group.workloads, Hearing(case, group.uids, ())):
        return Judgement(group, "protected", protection)
    judgement = Judgement(group, "retained", why or Why("finished", "Finished, but skip_rules has finished"))
    for companion in group.companions:
        if companion.kind in case.settings.delete_on_finish:
            judgement.going.add(companion)
            judgement.exceptions[companion] = Why("delete_on_finish", "Its pods and Jobs have finished")
    return judgement


def _first_finding(group: Group, case: Case) -> tuple[bool, Why | None]:
    """Whether a rule selects the group; that rule's words, or else those of the first that had any."""
    explanation = None
    for name in ("finished",) if group.is_long_running else RULES:
        if name not in case.settings.skip_rules and (finding := RULES[name](group, case)):
            if finding.selects:
                return True, Why(name, finding.detail)
            explanation = explanation or Why(name, finding.detail)
    return False, explanation


def _orphaned(group: Group, why: Why) -> Judgement:
    return Judgement(group, "orphaned", why, {*group.workloads, *group.companions})


def _without_workloads(group: Group, selected: bool, why: Why | None) -> Judgement:
    why = why or Why("podless", "No pod, but the podless rule does not apply")
    judgement = _orphaned(group, why) if selected else Judgement(group, "retained", why)
    for companion in group.companions if selected else ():
        if isinstance(companion, Service) and not companion.selector:
            judgement.going.remove(companion)
            judgement.exceptions[companion] = Why("no_selector", f"{companion} has no selector, so it never had pods")
    first = group.members[0]
    if isinstance(first, Workload) or not group.companions:
        judgement.exceptions = {**dict.fromkeys(group.companions, why), **judgement.exceptions}
        judgement.state, judgement.why = "terminating", Why("terminating", f"{first} is being deleted")
    elif selected and not judgement.going:
        judgement.state, judgement.why = "retained", judgement.exceptions[group.companions[0]]
    return judgement


def _beyond_quota(judgements: list[Judgement], case: Case) -> Iterable[tuple[Group, str]]:
    settings = case.settings
    if settings.max_finished is None or {"finished", "over_quota"} & set(settings.skip_rules):
        return ()
    # Try them all as orphans, so that a group that a protection would keep takes no place in the quota.
    trials = [
        _orphaned(judgement.group, judgement.why)
        for judgement in judgements
        if judgement.state == "retained" and judgement.group.has_finished and not unreported(judgement.group, case)
    ]
    protect(trials, case, leaving_with([*judgements, *trials], case))
    unprotected = [trial.group for trial in trials if trial.state == "orphaned"]
    return over_quota(unprotected, settings.max_finished, settings.queue_label)


def _judge_claim(group: Group, claim: DeviceClaim, case: Case, leaving: set[Obj]) -> Judgement:
    users_own = Why("user_claim", f"{claim} was made by a user")
    stale = None if "stale_claim" in case.settings.skip_rules else staleness(claim, case.snapshot, leaving)
    if not stale:
        if claim.being_deleted:
            return Judgement(group, "terminating", Why("terminating", f"{claim} is being deleted"))
        if user := case.snapshot.user_of(claim, leaving):
            return Judgement(group, "active", Why("in_use", str(user)))
        return Judgement(group, "protected", users_own)
    if why := first_protection([claim], Hearing(case, group.uids, leaving), RELEASE_PROTECTIONS):
        return Judgement(group, "protected", why)
    judgement = Judgement(group, "orphaned", Why("stale_claim", stale), releasing=case.settings.release_claims)
    if not judgement.releasing:
        judgement.exceptions[claim] = Why("user_claim", f"{users_own.detail}; release_claims would free its devices")
    return judgement


def check_active_ids(judgements: Sequence[Judgement], case: Case) -> None:
    """Refuse ids that look like a broken query or another id format, before they cost running pods."""
    ids = case.settings.active_ids
    if ids is None or case.settings.allow_no_active:
        return
    if any(not ids.isdisjoint(judgement.group.job_ids) for judgement in judgements):
        return
    for judgement in judgements:
        doomed = judgement.going if judgement.why.reason == "inactive" else ()
        if any(isinstance(obj, Pod) and not obj.finished for obj in doomed):
            example = f"they look like {shown(min(ids))}" if ids else "there are none"
            raise OrphansError(
                f"active_ids: no group is among the active ids, so running pods would go: {example}, "
                f"and a group's id is {shown(judgement.group.job_ids[0])}. If that is right, set allow_no_active."
            )
