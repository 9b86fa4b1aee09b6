# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeps track of what lies beneath the objects that a run removes, and tells which write takes each along.

It reads the live store and not the plan, so it covers old plans and what came after the scan. Its entries are in no
group's `entries` and not in the ledger's `by_uid`, since the gate takes those for members.
"""

from __future__ import annotations

from collections.abc import Container, Mapping

from .._cluster.writing import REMOVALS
from .._objects.graph import reachable
from .._objects.kinds import JOB, POD, Kind
from .._objects.store import Store
from .._objects.types import Obj, Owner, Pod
from .._plan.cascades import owner_stays
from .._plan.reader import PlannedObject
from .entries import Entry, State
from .steps import stoppable


class Dependents:
    """Tracks the objects that garbage collection may take because of this run's writes."""

    def __init__(self, store: Store, planned: Mapping[str | None, Entry]) -> None:
        self._store, self._planned = store, planned
        self.listed: Container[Kind] = (POD, JOB)  # An owner of these kinds has gone if the store lacks it.
        self.by_uid: dict[str | None, Entry] = {}  # of the objects that the plan has no delete for
        self.remaining: dict[str | None, Entry] = {}  # those and the planned ones beneath a write, until they go
        self._containers: dict[str, Entry] = {}  # the Namespaces that have been written to, by name
        self._latecomers: set[str | None] = set()  # UIDs of what was first seen in one of those after the write
        self._causes: dict[str | None, Entry] = {}  # the entry written to, by its UID and by those beneath it

    def note(self, cause: Entry, top: Obj) -> None:
        """Follow all that `top` owns, because of a write to `cause`."""
        self._causes[top.uid] = cause
        for obj in self._store.descendants(top):
            self._add(obj, cause)
        if top.traits.contains_others:
            self._containers[top.name] = cause

    def observe(self, obj: Obj) -> Entry | None:
        """Take note of a change, which may be a new dependent. Return the object's entry, if it is kept here."""
        if obj.uid not in self._store.by_uid:
            self.remaining.pop(obj.uid, None)
        elif self.has_owners(obj) and obj.uid not in self._causes:
            causes = [self._causes.get(owner.uid) for owner in obj.owners]
            for cause in filter(None, (*causes, self._containers.get(obj.namespace))):
                self._add(obj, cause, is_new=True)
                self.note(cause, obj)
        return self.by_uid.get(obj.uid)

    def has_owners(self, obj: Obj) -> bool:
        """Return whether the object can go along with another. Its Namespace counts, once that is being deleted."""
        return bool(obj.owners) or obj.namespace in self._containers

    def follows(self, obj: Obj) -> bool:
        """Return whether the object was written to, or lies beneath one that was."""
        return obj.uid in self._causes

    def _add(self, obj: Obj, cause: Entry, *, is_new: bool = False) -> None:
        self._causes.setdefault(obj.uid, cause)
        entry = self._entry(obj.uid)
        if obj.uid not in self.by_uid and (not entry or entry.state is State.UNTOUCHED or entry.is_mark):
            planned = PlannedObject(obj.ref, obj.api_version, obj.uid, "cascade")
            entry = self.by_uid[obj.uid] = Entry(planned, cause.group, State.UNTOUCHED, obj=obj)
            entry.outlived_by_owners = obj.being_deleted and not is_new
            if obj.namespace in self._containers:
                self._latecomers.add(obj.uid)
        if entry:
            entry.untouched = entry.untouched or obj
            self.remaining[obj.uid] = entry

    def _entry(self, uid: str | None) -> Entry | None:
        return self.by_uid.get(uid) or self._planned.get(uid)

    def owners_of(self, entry: Entry) -> list[Entry]:
        """Return the entries of its owners and of theirs, the nearest first."""
        return reachable([entry], self._direct_owners)

    def _direct_owners(self, entry: Entry) -> list[Entry | None]:
        if not entry.obj:
            return []
        return [*(self._entry(owner.uid) for owner in entry.obj.owners), self._containers.get(entry.obj.namespace)]

    def cause_of(self, entry: Entry) -> Entry | None:
        """Return the entry whose accepted write takes this one along, unless another owner holds it back."""
        if entry.outlived_by_owners or not (entry.obj and self.has_owners(entry.obj)):
            return None
        owners = self.owners_of(entry)
        causes = {owner: owner for owner in owners if owner.did(*REMOVALS)}
        rest = [other for other in (*reversed(owners), entry) if other not in causes and not other.outlived_by_owners]
        known = -1
        while known < len(causes) and entry not in causes:  # More than one round only where owners are shared.
            known = len(causes)
            for other in rest:
                if other not in causes and (cause := self._direct_cause(other, causes)):
                    causes[other] = cause
        return causes.get(entry)

    def _direct_cause(self, entry: Entry, causes: Mapping[Entry, Entry]) -> Entry | None:
        if not (obj := entry.obj):
            return None
        is_going = obj.being_deleted or obj.uid not in self._store.by_uid
        cause, is_held = None, False
        for reference in obj.owners:
            owner = self._entry(reference.uid)
            if owner and owner in causes:
                cause = cause or causes[owner]
            elif owner and _loses_by_suspension(owner, obj, is_going=is_going):
                return owner
            else:
                is_held = is_held or self._holds_back(reference, obj, is_going=is_going)
        container = self._container_of(obj, is_going=is_going)
        return (None if is_held else cause) or (causes.get(container) if container else None)

    def _container_of(self, obj: Obj, *, is_going: bool) -> Entry | None:
        """Return the entry of the object's Namespace, unless the object may lie in a new one of the same name."""
        container = self._containers.get(obj.namespace)
        if not container or obj.uid not in self._latecomers:
            return container
        if not container.obj or (deleted_at := container.obj.deletion_due) is None:
            return None
        # A Namespace that is being deleted admits nothing. Within that very second, only the object's going tells.
        return container if obj.created < deleted_at or (obj.created == deleted_at and is_going) else None

    def _holds_back(self, owner: Owner, obj: Obj, *, is_going: bool) -> bool:
        # That the object is going shows that an owner which cannot be seen did not hold it.
        is_disproved = is_going and owner.uid not in self._store.by_uid
        return not is_disproved and owner_stays(owner, obj, self._store, self.listed)

    def is_due(self, entry: Entry) -> bool:
        """Return whether Kubernetes should be removing the object right now, because of this run."""
        if entry.removed or entry.state not in (State.UNTOUCHED, State.TERMINATING, State.KEPT) or not entry.obj:
            return False
        owners = filter(None, (self._store.by_uid.get(owner.uid) for owner in entry.obj.owners))
        is_free = entry.obj.being_deleted or all(_goes_after(owner, entry.obj) for owner in owners)
        return is_free and self.cause_of(entry) is not None


def _goes_after(owner: Obj, obj: Obj) -> bool:
    """Return whether the object can go while its owner is there: a custom job's does, and a suspended Job's pod."""
    job = stoppable(owner)
    return owner.traits.outlives_dependents or (job is not None and job.suspended and obj.kind == POD)


def _loses_by_suspension(owner: Entry, obj: Obj, *, is_going: bool) -> bool:
    """Return whether the object is a pod that goes because this run has suspended its owner."""
    if not (isinstance(obj, Pod) and (job := stoppable(owner.obj)) and owner.did("suspend")):
        return False
    return is_going or (job.suspended and not obj.finished)
