# SPDX-License-Identifier: GPL-3.0-or-later
"""Reasons to keep what a rule selected. The gate applies them."""

from __future__ import annotations

import typing as t
from collections.abc import Callable, Collection, Container, Iterable

from .._objects.kinds import BUILT_IN, JOB, POD, Kind
from .._objects.markers import DISRUPTION_MARKERS, KEEP_MARKERS, keep_mark, managed_as
from .._objects.references import REFERRER_KINDS
from .._objects.types import Obj, Owner, Pod, Workload
from .groups import is_user_claim
from .verdicts import Reason, RuleContext


class ProtectionContext(t.NamedTuple):
    rules: RuleContext
    group_uids: Container[str | None]
    user_of: Callable[[Obj], Obj | None]


# A protection returns the detail if it keeps the object.
Protection = Callable[[Obj, ProtectionContext], "str | None"]


def marked(obj: Obj, context: ProtectionContext) -> str | None:
    checks = [(obj, KEEP_MARKERS)]
    if namespace := context.rules.store.namespace(obj.namespace):
        checks.append((namespace, KEEP_MARKERS))
    if isinstance(obj, Pod) and not obj.finished and obj.phase != "Pending":
        checks.append((obj, DISRUPTION_MARKERS))
    for holder, table in checks:
        if mark := keep_mark(holder, table):
            if not mark.readable:
                context.rules.warnings.add(f"{holder} has {mark}, so it is kept.")
            return f"{holder} has {mark}"
    return None


def keep_when(obj: Obj, _context: ProtectionContext) -> str | None:
    return f"{obj} satisfies keep_when" if obj.satisfies("keep_when") else None


def user_claim(obj: Obj, _context: ProtectionContext) -> str | None:
    return f"{obj} was made by a user" if is_user_claim(obj) else None


def in_use(obj: Obj, context: ProtectionContext) -> str | None:
    user = None if isinstance(obj, Workload) else context.user_of(obj)
    return str(user) if user else None


def owned(obj: Obj, context: ProtectionContext) -> str | None:
    store = context.rules.store
    # What is in no group or in another is met only as a member's dependent, and its other owners keep it by themselves.
    for owner in obj.owners if obj.uid in context.group_uids else ():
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


def managed(obj: Obj, _context: ProtectionContext) -> str | None:
    if isinstance(obj, Pod) and obj.owners:
        return None  # Its labels are copied from a template: the tool deployed its controller, not the pod.
    manager = managed_as(obj)
    return f"{obj} is {manager}" if manager else None


def unverified(obj: Obj, context: ProtectionContext) -> str | None:
    store, warnings = context.rules.store, context.rules.warnings
    if obj.unreadable:
        warnings.add(f"{obj} in {obj.namespace} cannot be read ({obj.unreadable}), so it is kept.")
        return f"{obj} cannot be read"
    for odd in store.lookup(_unreadable_in, obj.namespace):
        if odd.kind in _possible_users(obj.kind, context.rules):
            warnings.add(f"{odd} in {obj.namespace} cannot be read ({odd.unreadable}), so what it may use is kept.")
            return f"{odd} cannot be read, and may use it"
    if not store.unlisted:
        return None
    if store.is_unlisted(JOB, obj.namespace) and any(owner.kind == JOB for owner in obj.owners):
        warnings.add(f"What Jobs own in {obj.namespace} is kept as unverified. Grant list on jobs.batch.")
        return f"{obj} is owned by a Job, and Jobs may not be listed"
    unchecked = [kind for kind in _possible_users(obj.kind, context.rules) if store.is_unlisted(kind, obj.namespace)]
    if not unchecked:
        return None
    names = ", ".join(map(str, unchecked))
    warnings.add(
        f"{obj.kind.name} objects in {obj.namespace} are kept as unverified, because these could not be listed: "
        f"{names}. Grant list on them, or leave them out of usage_checks and references."
    )
    return f"Could not list {names}"


def _unreadable_in(obj: Obj) -> Collection[str]:
    return (obj.namespace,) if obj.unreadable else ()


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
