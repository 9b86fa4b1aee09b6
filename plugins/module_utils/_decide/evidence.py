# SPDX-License-Identifier: GPL-3.0-or-later
"""Which kinds have to be listed to judge a group, and what it means when one cannot be."""

from __future__ import annotations

from collections.abc import Collection, Container, Sequence

from .._objects.job_kinds import JOB_KINDS
from .._objects.kinds import APPLICATION, BUILT_IN, CASCADE_KINDS, INGRESS, POD, SERVICE, Kind
from .._objects.referrers import REFERRER_KINDS
from .._objects.store import ELSEWHERE, FORBIDDEN, Store, UnlistedKind
from .._objects.types import Obj
from .._options.policy import Policy


def is_candidate(obj: Obj, policy: Policy) -> bool:
    """Whether a companion could be in a group, as far as can be told from it alone."""
    owners = (*policy.work_kinds, *policy.part_kinds, *policy.kinds, *CASCADE_KINDS) if obj.owners else ()
    if any(owner.kind in owners for owner in obj.owners) or policy.may_be_unused(obj):
        return True
    return obj.kind in policy.kinds and bool(policy.group_key(obj.labels)) and policy.selects(obj.labels)


def companion_kinds(policies: Sequence[Policy]) -> tuple[Kind, ...]:
    """All that is no work, and may go."""
    kinds = (kind for policy in policies for kind in (*policy.kinds, *policy.unused_kinds))
    return tuple(dict.fromkeys((*kinds, *CASCADE_KINDS)))


def member_kinds(policies: Sequence[Policy]) -> tuple[Kind, ...]:
    """What is listed before the pods."""
    work = {kind for policy in policies for kind in policy.work_kinds | policy.part_kinds} - {POD}
    backends = [SERVICE for policy in policies if INGRESS in policy.unused_kinds]
    return tuple(dict.fromkeys((*sorted(work), *companion_kinds(policies), *backends)))


def consulted_kinds(policies: Sequence[Policy], candidates: Collection[Kind]) -> dict[Kind, bool]:
    """What may speak for a pod, a Job or a companion of these kinds, and whether to look in other namespaces too."""
    found: dict[Kind, bool] = {}
    for policy in policies:
        users = (
            kind for kind, used in policy.targets_of.items() if not used.isdisjoint((*policy.work_kinds, *candidates))
        )
        deployers = () if "managed" in policy.skip_protections else (APPLICATION,)
        # A pod or a Job may own one of these, which would then go along.
        for kind in policy.usage_checks:
            if kind in BUILT_IN and REFERRER_KINDS[kind].required:
                found.setdefault(kind, False)
        queued = JOB_KINDS if policy.unused_kinds else ()
        for kind in (POD, *policy.await_owners, *users, *deployers, *queued):
            found[kind] = found.get(kind, False) or reaches_other_namespaces(kind, policy)
    return found


def reaches_other_namespaces(kind: Kind, policy: Policy) -> bool:
    return (
        kind == APPLICATION
        or (kind in policy.usage_checks and REFERRER_KINDS[kind].crosses_namespaces)
        or any(reference.kind == kind for reference in policy.references)
    )


def speaks_for(kind: Kind, obj: Obj, policy: Policy) -> bool:
    """Whether an object of the kind could be a reason to keep this one."""
    return (
        obj.kind in policy.targets_of.get(kind, ())
        or kind == APPLICATION
        or (kind in JOB_KINDS and obj.kind in policy.unused_kinds)
        or (kind in policy.await_owners and any(owner.kind == kind for owner in obj.owners))
    )


def missing_for(obj: Obj, store: Store, policy: Policy) -> list[Kind]:
    """The kinds without which the object may not go.

    What the released Roles do not grant may be refused, and is then only reported. No other failure is excused.
    """
    missing = []
    for kind in store.unlisted_kinds:
        if speaks_for(kind, obj, policy):
            reason = store.why_unlisted(kind, obj.namespace)
            failures = {reason, store.unlisted.get(UnlistedKind(ELSEWHERE, kind))} - {None, FORBIDDEN}
            if failures or (reason and _is_required(kind, policy)):
                missing.append(kind)
    return sorted(missing)


def _is_required(kind: Kind, policy: Policy) -> bool:
    is_named = any(reference.kind == kind for reference in policy.references)
    return is_named or (kind in policy.usage_checks and REFERRER_KINDS[kind].required)


def unseen(store: Store, policies: Sequence[Policy], known: Container[tuple[str, str]] = ()) -> str | None:
    """One warning for all refused lists that no protection makes up for. `known` are as a plan reports them."""
    here, elsewhere = set(), set()
    allowed = {kind for policy in policies for kind in policy.allow_unlisted}
    companions = {kind for policy in policies for kind in policy.kinds}
    for gap, reason in store.unlisted.items():
        if reason != FORBIDDEN or gap.kind in allowed or gap.as_reported() in known:
            continue
        if gap.namespace == ELSEWHERE:
            elsewhere.add(gap.kind)
        elif gap.kind not in companions:  # Those have a warning of their own.
            here.add(gap.kind)
    if not (here or elsewhere):
        return None
    names = [*map(str, sorted(here)), *(f"{kind} in other namespaces" for kind in sorted(elsewhere - here))]
    return (
        f"Not seen, because this account may not read them: {', '.join(names)}. They could hold a reason to keep "
        "something. Grant list on them across the cluster, or get on the Namespace (docs/permissions.md has the "
        "roles). To do without one, leave it out of usage_checks or name it in allow_unlisted."
    )
