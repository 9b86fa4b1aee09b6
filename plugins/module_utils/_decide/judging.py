# SPDX-License-Identifier: GPL-3.0-or-later
"""From groups to verdicts: rules, then protections, then the rules that depend on the outcome."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from .._objects.types import DeviceClaim, Obj, Service, Workload
from .drivers import keep_for_driver
from .gate import GateContext, gate
from .groups import Group
from .liveness import sign_of_life
from .rules.finished import still_needed
from .rules.over_quota import beyond_quota
from .rules.registry import RULES
from .rules.stale_claim import staleness
from .sparing import spare
from .usage import Usage
from .verdicts import Reason, RuleContext, Verdict


def judge(groups: Sequence[Group], context: RuleContext) -> list[Verdict]:
    verdicts = {group.id: _apply_rules(group, context) for group in groups if not group.user_claim}
    for group, detail in _over_quota(list(verdicts.values()), context):
        verdicts[group.id] = _orphaned(group, Reason("over_quota", detail))
    for verdict in verdicts.values():
        keep_for_driver(verdict, context.options)
    leaving = leaving_with(verdicts.values(), context)
    spare(verdicts.values(), context, leaving)
    for group in groups:
        if claim := group.user_claim:
            verdicts[group.id] = _judge_claim(group, claim, context, leaving)
    return [verdicts[group.id] for group in groups]


def leaving_with(verdicts: Iterable[Verdict], context: RuleContext) -> set[Obj]:
    leaving = {obj for obj in context.store.objects if obj.being_deleted}
    return leaving.union(*(verdict.going for verdict in verdicts))


def _apply_rules(group: Group, context: RuleContext) -> Verdict:
    if why := sign_of_life(group, context):
        return Verdict(group, "active", why)
    selected, why = _first_finding(group, context)
    if not group.workloads:
        return _without_workloads(group, selected, why)
    if selected and why:
        return _orphaned(group, why)
    if unfinished := group.unfinished:
        job = group.suspended_by_us
        if job and job.suspended_for in RULES and job.suspended_for not in context.options.skip_rules:
            return _orphaned(group, Reason(job.suspended_for, f"An earlier delete suspended {job}, and did not finish"))
        detail = why.detail if why else f"{unfinished[0]} is {unfinished[0].phase}"
        return Verdict(group, "active", Reason("unfinished", detail))
    if veto := GateContext.of(group, context, Usage(context.store)).veto:
        return Verdict(group, "protected", veto.why)
    verdict = Verdict(group, "retained", why or Reason("finished", "Finished, but skip_rules has finished"))
    for companion in group.companions:
        if companion.kind in context.options.delete_on_finish:
            verdict.going.add(companion)
            verdict.exceptions[companion] = Reason("delete_on_finish", "Its pods and Jobs have finished")
    return verdict


def _first_finding(group: Group, context: RuleContext) -> tuple[bool, Reason | None]:
    """Whether a rule selects the group; that rule's words, or else those of the first that had any."""
    explanation = None
    long_running = group.is_long_running
    for name, rule in RULES.items():
        applies = name not in context.options.skip_rules and (rule.takes_long_running or not long_running)
        if applies and rule.find and (finding := rule.find(group, context)):
            if wish := rule.overruled(group, context):
                explanation = explanation or wish
            elif finding.selects:
                return True, Reason(name, finding.detail)
            explanation = explanation or Reason(name, finding.detail)
    return False, explanation


def _orphaned(group: Group, why: Reason) -> Verdict:
    return Verdict(group, "orphaned", why, {*group.workloads, *group.companions})


def _without_workloads(group: Group, selected: bool, why: Reason | None) -> Verdict:
    why = why or Reason("podless", "No pod, but the podless rule does not apply")
    verdict = _orphaned(group, why) if selected else Verdict(group, "retained", why)
    for companion in group.companions if selected else ():
        if isinstance(companion, Service) and not companion.selector:
            verdict.going.remove(companion)
            verdict.exceptions[companion] = Reason("no_selector", f"{companion} has no selector, so it never had pods")
    first = group.members[0]
    if isinstance(first, Workload) or not group.companions:
        verdict.exceptions = {**dict.fromkeys(group.companions, why), **verdict.exceptions}
        verdict.state, verdict.why = "terminating", Reason("terminating", f"{first} is being deleted")
    elif selected and not verdict.going:
        verdict.state, verdict.why = "retained", verdict.exceptions[group.companions[0]]
    return verdict


def _over_quota(verdicts: list[Verdict], context: RuleContext) -> Iterable[tuple[Group, str]]:
    options = context.options
    if options.max_finished is None or {"finished", "over_quota"} & set(options.skip_rules):
        return ()
    # Try them all as orphans, so that a group that a protection would keep takes no place in the quota.
    trials = [
        _orphaned(verdict.group, verdict.why)
        for verdict in verdicts
        if verdict.state == "retained" and verdict.group.has_finished
        if verdict.why.reason != "owner_retention" and not still_needed(verdict.group, context)
    ]
    spare(trials, context, leaving_with([*verdicts, *trials], context))
    unprotected = [trial.group for trial in trials if trial.state == "orphaned"]
    return beyond_quota(unprotected, options.max_finished, options.queue_label)


def _judge_claim(group: Group, claim: DeviceClaim, context: RuleContext, leaving: set[Obj]) -> Verdict:
    usage = Usage(context.store, leaving.__contains__)
    users_own = Reason("user_claim", f"{claim} was made by a user")
    stale = None if "stale_claim" in context.options.skip_rules else staleness(claim, context.store, leaving)
    if not stale:
        if claim.being_deleted:
            return Verdict(group, "terminating", Reason("terminating", f"{claim} is being deleted"))
        if user := usage.user_of(claim):
            return Verdict(group, "active", Reason("in_use", str(user)))
        return Verdict(group, "protected", users_own)
    for objection in gate(claim, GateContext.of(group, context, usage), releasing=True):
        return Verdict(group, "protected", objection.why)
    verdict = Verdict(group, "orphaned", Reason("stale_claim", stale), releasing=context.options.release_claims)
    if not verdict.releasing:
        verdict.exceptions[claim] = Reason("user_claim", f"{users_own.detail}; release_claims would free its devices")
    return verdict
