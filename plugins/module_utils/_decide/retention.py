# SPDX-License-Identifier: GPL-3.0-or-later
"""Wishes to keep a group for longer than its policy would: its owner's."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

from .._objects.lifetimes import Lifetime, expiries, retentions
from .._objects.markers import Mark
from .._objects.times import roughly
from .groups import Group
from .verdicts import Hold, Reason, RuleContext


def owner_retention(group: Group, context: RuleContext) -> Hold | None:
    """For a group that has finished or has no pod, the wish that lasts longest, unless all have passed."""
    if not (wish := longest(_wishes(group, context), context)) or (left := -context.since(wish.until)) <= 0:
        return None
    rest = "" if math.isinf(left) else f"; {roughly(left)} to go"
    return Hold(Reason("owner_retention", f"{wish.holder} has {wish.mark}{rest}"), left)


def longest(lifetimes: Iterable[Lifetime], context: RuleContext) -> Lifetime | None:
    """Keeping wins a conflict."""
    found = max(lifetimes, key=lambda lifetime: (lifetime.until, not lifetime.mark.readable), default=None)
    if found and not found.mark.readable:
        place = f" in {found.holder.namespace}" if found.holder.namespace else ""
        context.warnings.add(f"{found.holder}{place} has {found.mark}, so it is kept.")
    return found


def _wishes(group: Group, context: RuleContext) -> Iterator[Lifetime]:
    policy, workloads = context.policy, group.workloads
    finish = group.last_change if workloads else group.newest_created
    for member in (*workloads, *group.companions):
        yield from retentions(member, finish)
        yield from expiries(member) if policy.honor_expiry_markers else ()
    if workloads and (namespace := context.store.namespace(group.namespace)):
        yield from retentions(namespace, finish)
    for job in group.jobs if "job_ttl" not in policy.skip_protections else ():
        if job.ttl is not None:
            yield Lifetime(job.last_change + job.ttl, Mark("ttlSecondsAfterFinished", str(job.ttl)), job)
