# SPDX-License-Identifier: GPL-3.0-or-later
"""Sorts a store's objects into groups: by ownership first, then by labels."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, partial

from .._objects.kinds import CASCADE_KINDS, DEVICE_CLAIM, JOB, POD, Kind
from .._objects.store import Store
from .._objects.types import Job, Obj, Pod, Ref, Workload, sort_key
from .._options.scan import ScanOptions
from .groups import Group, has_long_running_controller, is_user_claim

_MAX_OWNER_DEPTH = 100


def label_id(obj: Obj, options: ScanOptions) -> str | None:
    """The id of the group that the object's labels point to."""
    keys = options.group_by
    if not keys or not obj.labels.get(keys[0]):
        return None
    return "/".join([obj.namespace, *[obj.labels.get(key, "") for key in keys]])


class Grouping:
    def __init__(self, store: Store, options: ScanOptions) -> None:
        self._store = store
        self._options = options
        self._label_id = partial(label_id, options=options)
        self._member_kinds = {POD, JOB, *options.kinds, *CASCADE_KINDS}
        covers = cache(options.covers)
        candidates = [obj for obj in store.objects if obj.kind in self._member_kinds and covers(obj.namespace)]
        self._selected = {
            obj
            for obj in candidates
            if (isinstance(obj, Workload) or obj.kind in options.kinds) and options.selects(obj.labels)
        }
        self._selected_pods_of_job: defaultdict[Obj, list[Obj]] = defaultdict(list)
        self._unfinished_by_labels: defaultdict[str, list[Obj]] = defaultdict(list)
        self._named_claims: set[Obj] = set()
        for obj in candidates:
            if isinstance(obj, Workload):
                self._index(obj)

        self._ids: dict[Obj, str | None] = {}
        self.members: defaultdict[str, list[Obj]] = defaultdict(list)
        self.strays: list[Obj] = []  # selected companions that belong to no group
        for obj in candidates:
            if group_id := self._id_of(obj):
                self.members[group_id].append(obj)
            elif obj in self._selected:
                self.strays.append(obj)

    def groups(self, api_versions: Mapping[Kind, str]) -> list[Group]:
        """Every group, sorted by id, with the companions that have to be assumed from `companion_names`."""
        assumed = self._options.companion_names if self._store.unlisted else {}
        templates = [(kind, api_versions[kind], assumed[kind]) for kind in assumed if kind in self._options.kinds]
        return [
            self.group(group_id, [*members, *self._unseen(members, templates)])
            for group_id, members in sorted(self.members.items())
        ]

    def _unseen(self, members: list[Obj], templates: list[tuple[Kind, str, str]]) -> Iterator[Obj]:
        for kind, api_version, template in templates:
            for pod in members:
                if isinstance(pod, Pod) and self._store.is_unlisted(kind, pod.namespace):
                    yield Obj.unseen(Ref(kind, pod.namespace, template.format(pod=pod.name)), api_version, pod.created)

    def group(self, group_id: str, members: list[Obj]) -> Group:
        return Group(group_id, members, self._unfinished_by_labels.get(group_id, ()), self._options)

    def _index(self, workload: Workload) -> None:
        if not workload.finished and not workload.being_deleted and (group_id := self._label_id(workload)):
            self._unfinished_by_labels[group_id].append(workload)
        if isinstance(workload, Pod) and workload in self._selected:
            for owner in self._owners(workload):
                if isinstance(owner, Job):
                    self._selected_pods_of_job[owner].append(workload)
            for ref in workload.uses:
                if ref.kind == DEVICE_CLAIM and (claim := self._store.by_ref.get(ref)):
                    self._named_claims.add(claim)

    def _owners(self, obj: Obj) -> Iterator[Obj]:
        for owner in sorted(obj.owners, key=lambda owner: (not owner.controller, owner.uid)):
            found = self._store.by_uid.get(owner.uid)
            if found and found.kind in self._member_kinds and found.namespace == obj.namespace:
                yield found

    def _id_of(self, obj: Obj, below: frozenset[Obj] = frozenset()) -> str | None:
        if obj not in self._ids:
            self._ids[obj] = self._inherited_id(obj, below) or self._own_id(obj)
        return self._ids[obj]

    def _inherited_id(self, obj: Obj, below: frozenset[Obj]) -> str | None:
        if not obj.owners or has_long_running_controller(obj) or len(below) > _MAX_OWNER_DEPTH:
            return None
        for owner in self._owners(obj):
            if owner not in below and (group_id := self._id_of(owner, below | {obj})):
                return group_id
        return None

    def _own_id(self, obj: Obj) -> str | None:
        if is_user_claim(obj):
            wanted = obj in self._selected or obj in self._named_claims
            return f"{obj.namespace}/claim:{obj.name}" if wanted else None
        if isinstance(obj, Job) and (obj in self._selected or obj in self._selected_pods_of_job):
            labelled = (obj, *sorted(self._selected_pods_of_job.get(obj, ()), key=sort_key))
            return next(filter(None, map(self._label_id, labelled)), f"{obj.namespace}/job:{obj.name}")
        if obj not in self._selected:
            return None
        by_labels = None if has_long_running_controller(obj) else self._label_id(obj)
        return by_labels or (f"{obj.namespace}/pod:{obj.name}" if isinstance(obj, Pod) else None)
