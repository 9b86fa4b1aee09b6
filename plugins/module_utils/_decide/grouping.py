# SPDX-License-Identifier: GPL-3.0-or-later
"""Sorts objects into groups: by ownership first, then by labels."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache

from .._objects.kinds import CASCADE_KINDS, JOB, POD, Kind
from .._objects.store import Store
from .._objects.types import CustomJob, Job, Obj, Pod, Ref, Workload, sort_key
from .._options.scan import ScanOptions
from .groups import Group, has_long_running_controller, is_user_claim

_MAX_OWNER_DEPTH = 100


class Grouping:
    """Answers for the store as it is at each call: for all of it, or for one group at the cost of that group."""

    def __init__(self, store: Store, options: ScanOptions) -> None:
        self._store = store
        self._options = options
        self._member_kinds = {POD, JOB, *options.kinds, *CASCADE_KINDS}
        self._covers = cache(options.covers)
        self._ids: dict[Obj, str | None] = {}

    def groups(self, api_versions: Mapping[Kind, str]) -> list[Group]:
        """Every group, sorted by id, with the companions that have to be assumed from `companion_names`."""
        self._ids = {}
        members: defaultdict[str, list[Obj]] = defaultdict(list)
        for obj in self._store.objects:
            if self._is_candidate(obj) and (group_id := self._id_of(obj)):
                members[group_id].append(obj)
        assumed = self._options.companion_names if self._store.unlisted else {}
        templates = [(kind, api_versions[kind], assumed[kind]) for kind in assumed if kind in self._options.kinds]
        return [
            self.group(group_id, [*found, *self._unseen(found, templates)])
            for group_id, found in sorted(members.items())
        ]

    def strays(self) -> list[Obj]:
        """Selected companions that belong to no group."""
        return [obj for obj in self._store.objects if self._is_selected(obj) and not self._id_of(obj)]

    def members(self, group_id: str, known: Iterable[Obj]) -> set[Obj]:
        """The group's members among `known`, what has its labels, and what any of those own."""
        self._ids = {}
        seeds = dict.fromkeys((*known, *self._store.lookup(self._label_keys, group_id)))
        candidates = (*seeds, *self._store.descendants(*seeds))
        return {obj for obj in candidates if self._is_candidate(obj) and self._id_of(obj) == group_id}

    def group(self, group_id: str, members: Iterable[Obj]) -> Group:
        return Group(group_id, members, self._store.lookup(self._unfinished_label_keys, group_id), self._options)

    def label_id(self, obj: Obj) -> str | None:
        """The id of the group that the object's labels point to."""
        return self._id_from(obj.namespace, obj.labels)

    def _id_from(self, namespace: str, labels: Mapping[str, str] | None) -> str | None:
        key = self._options.group_key(labels or {})
        return f"{namespace}/{key}" if key else None

    def _label_keys(self, obj: Obj) -> Collection[str]:
        return (group_id,) if (group_id := self.label_id(obj)) else ()

    def _unfinished_label_keys(self, obj: Obj) -> Collection[str | None]:
        if not isinstance(obj, Workload) or obj.finished or obj.being_deleted:
            return ()
        # A Job that is queued or between retries may show its group only on the pods that it has yet to start.
        template_id = self._id_from(obj.namespace, obj.template_labels) if isinstance(obj, Job) else None
        return {self.label_id(obj), template_id} - {None}

    def _unseen(self, members: list[Obj], templates: list[tuple[Kind, str, str]]) -> Iterator[Obj]:
        for kind, api_version, template in templates:
            for pod in members:
                if isinstance(pod, Pod) and self._store.is_unlisted(kind, pod.namespace):
                    yield Obj.unseen(Ref(kind, pod.namespace, template.format(pod=pod.name)), api_version, pod.created)

    def _is_candidate(self, obj: Obj) -> bool:
        return obj.kind in self._member_kinds and self._covers(obj.namespace)

    def _is_selected(self, obj: Obj) -> bool:
        may_be = isinstance(obj, Workload) or obj.kind in self._options.kinds
        return may_be and self._covers(obj.namespace) and self._options.selects(obj.labels)

    def _id_of(self, obj: Obj, below: frozenset[Obj] = frozenset()) -> str | None:
        if obj not in self._ids:
            self._ids[obj] = self._inherited_id(obj, below) or self._own_id(obj)
        return self._ids[obj]

    def _inherited_id(self, obj: Obj, below: frozenset[Obj]) -> str | None:
        if not obj.owners or has_long_running_controller(obj) or len(below) > _MAX_OWNER_DEPTH:
            return None
        for reference in sorted(obj.owners, key=lambda owner: (not owner.controller, owner.uid)):
            owner = self._store.by_uid.get(reference.uid)
            counts = owner and owner.kind in self._member_kinds and owner.namespace == obj.namespace
            if owner and counts and owner not in below and (group_id := self._id_of(owner, below | {obj})):
                return group_id
        return None

    def _own_id(self, obj: Obj) -> str | None:
        if is_user_claim(obj):
            wanted = any(map(self._is_selected, (obj, *self._store.pods_naming(obj))))
            return f"{obj.namespace}/claim:{obj.name}" if wanted else None
        if isinstance(obj, Job):
            dependents = self._store.dependents(obj.namespace, obj.uid)
            pods = sorted((pod for pod in dependents if isinstance(pod, Pod) and self._is_selected(pod)), key=sort_key)
            if pods or self._is_selected(obj):
                return next(filter(None, map(self.label_id, (obj, *pods))), f"{obj.namespace}/job:{obj.name}")
            if obj.suspended_for and self._options.selects(obj.template_labels or {}):
                # An earlier delete took the pods that tied it to its group.
                return self._id_from(obj.namespace, obj.template_labels) or f"{obj.namespace}/job:{obj.name}"
        if not self._is_selected(obj):
            return None
        by_labels = None if has_long_running_controller(obj) or self._is_left_unreported(obj) else self.label_id(obj)
        return by_labels or (f"{obj.namespace}/pod:{obj.name}" if isinstance(obj, Pod) else None)

    def _is_left_unreported(self, obj: Obj) -> bool:
        """A pod whose owner has ended without reporting it. That will not change, so it must not hold up the others."""
        if not (self._options.await_owners and self._options.finished_when and isinstance(obj, Pod) and obj.finished):
            return False
        owners = (self._store.by_uid.get(owner.uid) for owner in obj.owners)
        has_ended = any(isinstance(owner, CustomJob) and owner.finished for owner in owners)
        return has_ended and not obj.satisfies("finished_when")
