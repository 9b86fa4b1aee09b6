# SPDX-License-Identifier: GPL-3.0-or-later
"""The option `keep_last`: the newest groups of each outcome in each series stay at any age."""

from __future__ import annotations

import typing as t
from collections.abc import Collection, Iterator
from functools import cache
from itertools import islice

from .._objects.kinds import Kind
from .._objects.store import IndexKeys, Store
from .._objects.types import Obj, Workload
from .._options.policy import Policy
from .grouping import Grouping
from .groups import Group
from .verdicts import Hold, Reason

Name = tuple[str, str]  # of a series, after its namespace


class _Newest(t.NamedTuple):
    uids: frozenset[str | None]  # of the members of those groups
    workloads: list[Workload]  # the versions that this rests on
    is_full: bool


class Series:
    def __init__(self, store: Store, grouping: Grouping, policy: Policy) -> None:
        self._store, self._grouping, self._policy = store, grouping, policy
        self._names_of = _naming(policy.series_label, policy.work_kinds | policy.part_kinds | {*policy.await_owners})
        self._newest: dict[tuple[Name, bool], _Newest] = {}

    def among_last(self, group: Group) -> Hold | None:
        if not (self._policy.keep_last and group.has_finished):
            return None
        for name in sorted({t.cast(Name, name) for work in group.workloads for name in self._names_of(work)}):
            newest = self._newest_of(name, failed=group.has_failed)
            if not newest.is_full or any(work.uid in newest.uids for work in group.workloads):
                outcome = "failed" if group.has_failed else "succeeded"
                return Hold(Reason("keep_last", f"Among the last {self._policy.keep_last} that {outcome} of {name[1]}"))
        return None

    def _newest_of(self, name: Name, *, failed: bool) -> _Newest:
        """One that finishes later could only free a group, so the answer serves until one of these changes."""
        known = self._newest.get((name, failed))
        if not known or any(self._store.by_uid.get(work.uid) is not work for work in known.workloads):
            fitting = (group for group in self._groups_of(name) if group.has_failed == failed)
            groups = list(islice(fitting, self._policy.keep_last))
            workloads = [work for group in groups for work in group.workloads]
            known = _Newest(frozenset(work.uid for work in workloads), workloads, len(groups) == self._policy.keep_last)
            self._newest[name, failed] = known
        return known

    def _groups_of(self, name: Name) -> Iterator[Group]:
        """Those that have finished, newest first."""
        seen: set[str | None] = set()
        found = t.cast("Collection[Workload]", self._store.lookup(self._names_of, name))
        for work in sorted(found, key=lambda work: (work.last_change, work.created, work.ref), reverse=True):
            if work.uid not in seen and (group := self._grouping.group_of(work)):
                seen |= group.uids
                if group.policy == self._policy.name and group.has_finished:
                    yield group


@cache  # so that policies which name series alike share one index
def _naming(label: str | None, single_runs: frozenset[Kind]) -> IndexKeys:
    def names_of(obj: Obj) -> Collection[Name]:
        if not isinstance(obj, Workload) or not obj.finished or obj.being_deleted:
            return ()
        if label:
            return [(obj.namespace, f"{label}={obj.labels[label]}")] if obj.labels.get(label) else ()
        # An owner that stands for one run makes no series.
        owners = (owner for owner in obj.owners if owner.controller and owner.kind not in single_runs)
        return [(obj.namespace, f"{owner.kind} {owner.name}") for owner in owners]

    return names_of
