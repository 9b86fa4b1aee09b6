# SPDX-License-Identifier: GPL-3.0-or-later
"""The gate: whether an object may go. The scan asks it for the plan, and the delete again before each write."""

from __future__ import annotations

import typing as t
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from .._objects.job_kinds import LONG_RUNNING_KINDS
from .._objects.kinds import POD
from .._objects.store import Store
from .._objects.types import CustomJob, Obj, Workload
from .dangling import dangling_under
from .groups import Group
from .namespace_gate import objection_to_namespace
from .protections import PROTECTIONS, RELEASE_PROTECTIONS, WISHES, ProtectionContext, first_protection
from .reasons import Code, Reason
from .rules.ended import ENDED
from .rules.registry import RULES
from .usage import ConsumerFilter, Usage
from .verdicts import RuleContext


class Objection(t.NamedTuple):
    """One reason why an object may not go."""

    why: Reason
    protected: Obj | None = None  # None if it is about the whole group
    consumer: Obj | None = None  # set if the reason is `in_use`


@dataclass(frozen=True, slots=True)
class GateContext:
    """What the gate needs to know about one group at one moment."""

    rules: RuleContext
    group: Group
    usage: Usage
    veto: Objection | None  # an objection that keeps every member
    planned: Container[str | None] = ()  # UIDs that the plan deletes
    staying: Container[str | None] = ()  # UIDs of members that it means to keep
    # Set for an ended pipeline, which is several jobs. There a protected workload keeps only its own family.
    family_vetoes: Mapping[Obj, Objection] | None = None

    @classmethod
    def of(
        cls,
        group: Group,
        rules: RuleContext,
        usage: Usage,
        against_rule: Reason | None = None,
        planned: Container[str | None] = (),
        staying: Container[str | None] = (),
        *,
        rule: str | None = None,
    ) -> GateContext:
        """Build the context, with a veto if a pod or Job of the group is protected.

        `against_rule` is a veto from the caller: why the rule no longer selects the group.
        """
        if group.is_namespace:
            why = against_rule or objection_to_namespace(group, rules)
            return cls(rules, group, usage, Objection(why) if why else None, planned, staying)
        workloads = [member for member in group.members if isinstance(member, Workload)]
        known = RULES.get(rule or "")
        context = ProtectionContext(rules, group.uids, usage.consumer_of, bool(known and known.takes_ended_work))
        if known and known.part:  # Of the work that goes on, only an explicit wish counts for the finished pods.
            against_rule = against_rule or first_protection(workloads, context, WISHES)
            workloads = [work for work in workloads if work.kind == POD and work.finished]
        if known is ENDED and not (against_rule or rules.policy.work_kinds.isdisjoint(LONG_RUNNING_KINDS)):
            return cls(rules, group, usage, None, planned, staying, dict(_family_vetoes(workloads, context)))
        why = against_rule or first_protection(workloads, context)
        return cls(rules, group, usage, Objection(why) if why else None, planned, staying)

    @property
    def has_veto(self) -> bool:
        """Whether a veto keeps the group, or any family in it."""
        return bool(self.veto or self.family_vetoes)

    def veto_on(self, obj: Obj) -> Objection | None:
        """Return the veto that keeps the object: its group's, or else its family's."""
        return self.veto or (self.family_vetoes or {}).get(obj)


def family_of(obj: Obj, store: Store, members: Container[str | None]) -> list[Obj]:
    """Return the object's topmost owner among a group's work, or else itself, with all that this owns."""
    owners = (owner for owner in store.ancestors(obj) if isinstance(owner, Workload) and owner.uid in members)
    *_lower, top = (obj, *owners)
    return [top, *store.descendants(top)]


def _family_vetoes(workloads: Iterable[Obj], context: ProtectionContext) -> Iterator[tuple[Obj, Objection]]:
    seen = set[Obj]()
    for workload in (workload for workload in workloads if workload not in seen):
        if why := first_protection([workload], context):
            seen.update(family := family_of(workload, context.rules.store, context.group_uids))
            yield from ((obj, Objection(why)) for obj in family)


def gate(obj: Obj, context: GateContext, *, releasing: bool = False) -> Iterator[Objection]:
    """Return every objection to deleting the object and all that would go with it. If there is none, it may go.

    With `releasing`, the question is only whether a claim may lose its devices.
    """
    if context.veto or context.group.is_namespace:  # The veto of a namespace covers all that is in it.
        return iter([context.veto] if context.veto else ())
    at_risk = [obj] if releasing else [obj, *context.rules.store.descendants(obj)]
    if context.family_vetoes and (veto := next(filter(None, map(context.veto_on, at_risk)), None)):
        return iter([veto])
    return _objections(obj, at_risk, context, releasing=releasing)


def _objections(obj: Obj, at_risk: list[Obj], context: GateContext, *, releasing: bool) -> Iterator[Objection]:
    members = context.group.uids
    together = {other for other in at_risk if other.uid in context.planned}

    # An operator would replace the pods, so they and all else that a custom job owns go with it.
    if isinstance(obj, CustomJob):
        together.update(other for other in at_risk if other is obj or other in context.group.owned_by_job)

    def goes_anyway(consumer: Obj) -> bool:
        return consumer in together or (
            consumer.uid in members and isinstance(consumer, Workload) and consumer.finished
        )

    def consumer_of(used: Obj) -> Obj | None:
        # Labels may tie a companion to work that an earlier policy retains, though only this one selects it.
        work = (
            context.rules.grouping.work_of_other_policies(used, context.group)
            if used.uid in members and not used.owners
            else ()
        )
        policy = context.rules.policy
        ignoring: ConsumerFilter = goes_anyway
        if dangling := dangling_under(policy, used, context.rules.store):
            ignoring = partial(_is_among, dangling.excused)
        consumer = context.usage.consumer_of(used, ignoring, policy.reused_labels)
        return consumer or context.usage.first(work, used)

    protections = ProtectionContext(context.rules, members, consumer_of)
    for victim in at_risk:
        if victim is not obj and victim.uid in context.staying and not victim.being_deleted:
            yield Objection(Reason(Code.IN_USE, f"{obj} owns {victim}, which stays"))
        elif isinstance(victim, Workload) and victim.uid in members:
            continue  # The veto has covered it.
        elif isinstance(victim, Workload) and context.usage.is_at_work(victim):
            yield Objection(Reason(Code.IN_USE, f"{obj} owns {victim}, which has not finished"), consumer=victim)
        elif why := first_protection([victim], protections, RELEASE_PROTECTIONS if releasing else PROTECTIONS):
            consumer = protections.consumer_of(victim) if why.code is Code.IN_USE else None
            detail = why.detail if victim is obj else f"{obj} owns {victim}: {why.detail}"
            yield Objection(Reason(why.code, detail), victim, consumer)
        elif victim.uid not in members and (policy := context.rules.kept_by_other(victim)):
            yield Objection(Reason(Code.IN_USE, f"{obj} owns {victim}, which the policy {policy} keeps"))


def _is_among(uids: Container[str | None], obj: Obj) -> bool:
    return obj.uid in uids
