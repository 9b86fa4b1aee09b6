# SPDX-License-Identifier: GPL-3.0-or-later
"""Slips in the scan options that a user has typed. A saved plan's settings are not held to this: they must open."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator

from .._errors import reading
from .._objects.kinds import BUILT_IN, DEVICE_CLAIM, built_in
from .._objects.times import NEVER, Duration
from .._objects.types import Json
from . import values as v
from .expression_slips import BUILT_IN_FIELDS, POD_FIELDS, check_condition, check_query
from .kind_names import FindResource, not_served
from .namespace_names import check_pattern
from .policy import Policy
from .spelling import nearest

# An option, and what it needs in order to have an effect.
_NEEDS: dict[str, tuple[str, Callable[[Policy], object]]] = {
    "abandoned_ttl": (
        "anchor_pod_label or heartbeat_annotation",
        lambda o: o.anchor_pod_label or o.heartbeat_annotation,
    ),
    "heartbeat_annotation": ("abandoned_ttl", lambda o: o.abandoned_ttl != NEVER),
    "queue_label": ("max_finished", lambda o: o.max_finished is not None),
    "main_containers": ("sidecar_ttl or crash_loop_ttl", lambda o: min(o.sidecar_ttl, o.crash_loop_ttl) != NEVER),
    "series_label": ("keep_last", lambda o: o.keep_last is not None),
    "unread_ttl": ("unread_when", lambda o: o.unread_when),
    "release_claims": ("ResourceClaim in kinds", lambda o: DEVICE_CLAIM in o.kinds),
    "driver_selectors": ("driver_kinds", lambda o: o.driver_kinds),
}
_FOR_JOBS = (
    *("group_by", "kinds", "job_kinds", "keep_last", "max_finished", "delete_on_finish", "orphan_when"),
    *(
        f"{rule}_ttl"
        for rule in ("succeeded", "failed", "evicted", "pending", "image_error", "sidecar", "crash_loop", "dead_node")
    ),
)


def refuse_slips(given: Json, policy: Policy) -> None:
    with reading("exclude_namespaces"):
        for glob in policy.exclude_namespaces:
            check_pattern(glob)
    of_any_kind = BUILT_IN_FIELDS if all(kind in BUILT_IN for kind in policy.kinds) else None
    for name in sorted(given.keys() & {"keep_when", "finished_when", "unread_when", "orphan_when"}):
        with reading(name):
            check_condition(v.expression(given[name]).tree, of_any_kind if name == "keep_when" else POD_FIELDS)
    with reading("references"):
        for reference in policy.references:
            check_query(reference.query.tree)


def doubts(given: Json, policy: Policy, find: FindResource) -> Iterator[str]:
    """Warnings, since options that several presets or clusters share need not bear on each."""
    for name in sorted(given):
        value = getattr(policy, name, None)
        if isinstance(value, Duration) and value and str(given[name]).strip()[-1].isdigit():
            number = f"{float(value):g}"
            yield f"{name}: {number} has no unit, and is taken for seconds. Write {number}s, {number}h or {number}d."
        if name in _NEEDS and value and value != NEVER and not _NEEDS[name][1](policy):
            yield f"{name} has no effect without {_NEEDS[name][0]}."
        if name in _FOR_JOBS and value and not policy.selects_jobs:
            yield f"{name} has no effect in a policy that selects no jobs."
        for owner in getattr(policy, name) if name in ("ignore_owners", "overrule_owners") else ():
            if not _is_served(owner, find):
                yield f"{name}: {not_served(owner)}"


def _is_served(spelling: str, find: FindResource) -> bool:
    try:
        return bool(built_in(spelling) or find(spelling))
    except ValueError:  # by several groups
        return True


def misspelt_exclusions(
    excluded: Iterable[str], exists: Callable[[str], object], swept: Collection[str]
) -> Iterator[str]:
    for name in excluded:
        if not exists(name) and name not in swept and v.is_namespace(name) and (match := nearest(name, swept, 0.75)):
            yield f"exclude_namespaces: {name} leaves nothing out, but there are orphans in {match}; did you mean that?"
