# SPDX-License-Identifier: GPL-3.0-or-later
"""Reasons to keep what a rule selected, and the one place that applies them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Container, Iterable
from dataclasses import dataclass

from .._objects.kinds import BUILT_IN, JOB, POD, Kind
from .._objects.markers import DISRUPTION_MARKERS, KEEP_MARKERS, keep_mark, managed_as
from .._objects.references import REFERRER_KINDS
from .._objects.types import Obj, Owner, Pod, Workload
from .groups import is_user_claim
from .verdicts import Reason, RuleContext, Verdict


@dataclass(frozen=True)
class ProtectionContext:
    rules: RuleContext
    group_uids: Container[str | None]
    leaving: Container[Obj]  # what is on its way out, and so uses nothing


# A protection returns the detail if it keeps the object.
Protection = Callable[[Obj, ProtectionContext], "str | None"]


def marked(obj: Obj, context: ProtectionContext) -> str | None:
    checks = [(obj, KEEP_MARKERS)]
    if namespace := context.rules.store.namespaces.get(obj.namespace):
        checks.append((namespace, KEEP_MARKERS))
    if isinstance(obj, Pod) and not obj.finished and obj.phase != "Pending":
        checks.append((obj, DISRUPTION_MARKERS))
    for holder, table in checks:
        if mark := keep_mark(holder, table):
            if not mark.readable:
                context.rules.warnings.add(f"{holder} has {mark}, so it is kept.")
            return f"{holder} has {mark}"
    return None


def keep_when(obj: Obj, _hearing: ProtectionContext) -> str | None:
    return f"{obj} satisfies keep_when" if obj.satisfies("keep_when") else None


def user_claim(obj: Obj, _hearing: ProtectionContext) -> str | None:
    return f"{obj} was made by a user" if is_user_claim(obj) else None


def in_use(obj: Obj, context: ProtectionContext) -> str | None:
    user = None if isinstance(obj, Workload) else context.rules.store.user_of(obj, context.leaving)
    return str(user) if user else None


def owned(obj: Obj, context: ProtectionContext) -> str | None:
    store = context.rules.store
    for owner in obj.owners:
        if owner.uid in context.group_uids:
            continue
        if owner.kind in (POD, JOB) and owner.uid not in store.by_uid:
            continue  # It is gone, or else Jobs are unlisted and `unverified` has spoken.
        if not (isinstance(obj, Workload) and obj.finished and _is_ignored(owner, context.rules)):
            return f"{obj} is owned by {owner.kind.name} {owner.name}"
    return None


def _is_ignored(owner: Owner, context: RuleContext) -> bool:
    spellings = {str(owner.kind).lower()}
    # A bare name stands for any group's kind of that name, unless Kubernetes itself has one.
    if all(kind.name != owner.kind.name for kind in BUILT_IN):
        spellings.add(owner.kind.name.lower())
    return any(kind.lower() in spellings for kind in context.options.ignore_owners)


def managed(obj: Obj, _hearing: ProtectionContext) -> str | None:
    if isinstance(obj, Pod) and obj.owners:
        return None  # Its labels are copied from a template: the tool deployed its controller, not the pod.
    manager = managed_as(obj)
    return f"{obj} is {manager}" if manager else None


def unverified(obj: Obj, context: ProtectionContext) -> str | None:
    if not context.rules.store.unlisted:
        return None
    if context.rules.store.is_unlisted(JOB, obj.namespace) and any(owner.kind == JOB for owner in obj.owners):
        context.rules.warnings.add(f"What Jobs own in {obj.namespace} is kept as unverified. Grant list on jobs.batch.")
        return f"{obj} is owned by a Job, and Jobs may not be listed"
    unchecked = [
        kind
        for kind in _possible_users(obj.kind, context.rules)
        if context.rules.store.is_unlisted(kind, obj.namespace)
    ]
    if not unchecked:
        return None
    names = ", ".join(map(str, unchecked))
    context.rules.warnings.add(
        f"{obj.kind.name} objects in {obj.namespace} are kept as unverified, because these could not be listed: "
        f"{names}. Grant list on them, or leave them out of usage_checks and references."
    )
    return f"Could not list {names}"


def _possible_users(target: Kind, context: RuleContext) -> list[Kind]:
    built_in = [kind for kind in context.options.usage_checks if target in REFERRER_KINDS[kind].targets]
    return built_in + [custom.kind for custom in context.options.references if custom.target_kind == target]


# The first that applies gives the reason.
PROTECTIONS: tuple[Protection, ...] = (marked, keep_when, user_claim, in_use, owned, managed, unverified)
# Releasing a claim's devices deletes nothing, so only an explicit wish holds it back.
RELEASE_PROTECTIONS: tuple[Protection, ...] = (marked, keep_when)


def first_protection(
    objects: Iterable[Obj], context: ProtectionContext, among: Iterable[Protection] = PROTECTIONS
) -> Reason | None:
    for obj in objects:
        for protection in among:
            if detail := protection(obj, context):
                return Reason(protection.__name__, detail)
    return None


def protect(verdicts: Collection[Verdict], context: RuleContext, leaving: set[Obj]) -> None:
    """Take from each verdict what must stay. `leaving` holds all that is going, and shrinks with them."""
    unsettled = True
    while unsettled:
        unsettled = False
        for verdict in verdicts:
            spared = _protect_group(verdict, context, leaving) if verdict.going else set()
            leaving -= spared
            # What is spared may use something that an earlier group was about to lose.
            unsettled |= any(obj.is_user for obj in spared)


def _protect_group(verdict: Verdict, context: RuleContext, leaving: set[Obj]) -> set[Obj]:
    """Returns the members that no longer go."""
    group, before = verdict.group, set(verdict.going)
    protections = ProtectionContext(context, group.uids, leaving)
    group_why = first_protection((obj for obj in group.members if isinstance(obj, Workload)), protections)
    at_risk = () if group_why else verdict.going | verdict.cascade()
    for member in group.members:
        if member in at_risk and not isinstance(member, Workload) and (why := first_protection([member], protections)):
            owners = _owners_above(member, verdict) & verdict.going
            verdict.exceptions[member] = why
            verdict.going -= {member, *owners}
            for owner in sorted(owners, key=lambda owner: owner.ref):
                inherited = Reason(why.reason, f"{owner} owns {member}: {why.detail}")
                verdict.exceptions[owner] = inherited
                if isinstance(owner, Workload):
                    group_why = group_why or inherited
    if group_why:
        verdict.going.clear()
    if not verdict.going and (group_why or verdict.state == "orphaned"):
        verdict.state = "protected"
        verdict.why = group_why or next(verdict.exceptions[obj] for obj in group.members if obj in before)
    return before - verdict.going


def _owners_above(obj: Obj, verdict: Verdict) -> set[Obj]:
    members = {member.uid: member for member in verdict.group.members}
    above: set[Obj] = set()
    frontier = [obj]
    while frontier:
        found = {members[owner.uid] for owner in frontier.pop().owners if owner.uid in members} - above
        above |= found
        frontier += found
    return above
