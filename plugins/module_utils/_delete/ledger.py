# SPDX-License-Identifier: GPL-3.0-or-later
"""The only code that changes an entry's state or adds a record. It never calls an object what the store contradicts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from .._cluster.writing import Outcome
from .._decide.verdicts import Reason
from .._objects.kinds import POD
from .._objects.store import Store
from .._objects.types import Job, Obj, Ref
from .._plan.reader import PlannedGroup, PlannedObject
from .._plan.schema import MARKS
from .entries import OPEN, Entry, GroupDeletion, Record, State

_UNANSWERED = "The run ended before the server answered, so the write may have been carried out."


def namesake(ref: Ref) -> Reason:
    return Reason("replaced", f"{ref.kind.name} {ref.name} is a namesake, created since the scan")


class Ledger:
    def __init__(self) -> None:
        self.groups: list[GroupDeletion] = []
        self.store: Store | None = None
        self.scanned_at = 0.0
        self.by_uid: dict[str | None, Entry] = {}  # of the entries whose object this run has seen
        self.warnings: set[str] = set()
        self.journal: Callable[[Entry, Record], None] | None = None
        self.journal_failure: Exception | None = None

    def entries(self) -> Iterator[Entry]:
        return (entry for group in self.groups for entry in group.entries if entry.state is not State.UNTOUCHED)

    def take_on(self, groups: Iterable[PlannedGroup]) -> None:
        self.groups += map(GroupDeletion.of, groups)

    def bind(self, store: Store, scanned_at: float) -> None:
        """Find each entry's object, and settle those that need no write."""
        self.store, self.scanned_at = store, scanned_at
        for group in self.groups:
            for entry in group.entries:
                entry.obj = _object_of(entry.planned, store, scanned_at)
                if entry.obj and entry.obj.uid:
                    self.by_uid[entry.obj.uid] = entry
                if entry.state is State.PENDING and (not entry.obj or entry.planned.action == "wait"):
                    self.close(entry, State.KEPT, self._why_unwritten(entry))
            jobs = [entry.obj for entry in group.entries if isinstance(entry.obj, Job)]
            group.has_job_to_stop = any(not job.finished for job in jobs)
            group.queued_at_first = frozenset(job.uid for job in jobs if job.suspended and not job.suspended_for)

    @staticmethod
    def _why_unwritten(entry: Entry) -> Reason:
        if entry.obj:
            return Reason("recovered", f"{entry} is not being deleted")
        return Reason("unverified", f"{entry.planned.ref.kind} may no longer be listed")

    def present(self, entry: Entry) -> Obj | None:
        """The entry's object as it is now. One that cannot be seen is taken to be there until a delete has answered."""
        if not (obj := entry.obj) or not self.store:
            return None
        if obj.uid:
            return self.store.by_uid.get(obj.uid)
        return None if entry.records and entry.records[-1].outcome in (Outcome.DONE, Outcome.ABSENT) else obj

    def observe(self, obj: Obj) -> Entry | None:
        """Take note that the object has changed or gone."""
        if entry := self.by_uid.get(obj.uid):
            entry.obj = obj
            if obj.owners and not self.present(entry):
                entry.outlived_by_owners = not any(owner.write or owner.removed for owner in self.owners_of(entry))
            if entry.state is State.TERMINATING and entry.removed:
                self.close(entry, State.TERMINATING)
        return entry

    def begin(self, entry: Entry) -> None:
        entry.state = State.WRITING

    def reopen(self, entry: Entry) -> None:
        entry.state = State.PENDING

    def record(self, entry: Entry, action: str, outcome: Outcome) -> None:
        record = Record(action, outcome)
        entry.records += (record,)
        entry.write = entry.troubles = entry.failure = None
        if self.journal:
            try:
                self.journal(entry, record)
            except Exception as error:
                self.journal_failure = self.journal_failure or error  # The write stands. The run stops before the next.

    def close(self, entry: Entry, state: State, why: Reason | None = None) -> None:
        """Give the entry that state, unless its object has gone or is going."""
        self._record_unconfirmed(entry)
        entry.state, entry.why = self._truth(entry, state, why)

    def add_blocker(self, group: GroupDeletion, pod: Obj, why: Reason) -> None:
        """A pod that holds the group up is reported even if the plan lacks it."""
        entry = self.by_uid.get(pod.uid)
        if not entry or entry.group is not group:
            entry = Entry(PlannedObject(pod.ref, pod.api_version, pod.uid, "wait"), group, State.PENDING, obj=pod)
            group.entries.append(entry)
        entry.state, entry.why = State.BLOCKED, why

    def finish(self, why: Reason) -> None:
        """Keep what is still pending for that reason, and bring every state up to the last that is known."""
        for entry in self.entries():
            if entry.write and (entry.state is State.WRITING or self._may_yet_land(entry)):
                self.record(entry, entry.write.action, Outcome.UNKNOWN)
                entry.state, entry.why = State.ERROR, Reason("error", _UNANSWERED)
            elif entry.failure:
                self.warnings.add(f"The run ended before a failed write could be tried again: {entry.failure}")
        for entry in self.entries():
            if entry.state in OPEN:
                self.close(entry, State.KEPT, why)
            elif (
                entry.state in (State.ERROR, State.ABSENT) and not self.present(entry) and self._went_with_owner(entry)
            ):
                self.close(entry, State.ABSENT)
            elif entry.state in (State.KEPT, State.BLOCKED, State.TERMINATING):
                self.close(entry, entry.state, entry.why)

    def _may_yet_land(self, entry: Entry) -> bool:
        """A request that timed out, here or at a gateway, may still be on its way."""
        timed_out = entry.failure and (entry.failure.status == 504 or entry.failure.trouble == "timeout")
        return bool(timed_out and entry.write and not entry.write.effect_on(self.present(entry)))

    def _record_unconfirmed(self, entry: Entry) -> None:
        """For a write that was to be tried again, or that found nothing."""
        if not (write := entry.write):
            return
        present = self.present(entry)
        if entry.troubles is None:
            if not self._went_with_owner(entry):
                self.record(entry, write.action, Outcome.ABSENT)
        else:
            in_doubt = not entry.troubles.keys().isdisjoint(("broken", "timeout"))
            self.record(entry, write.action, (in_doubt and write.effect_on(present)) or Outcome.ERROR)
        entry.write = None

    def _truth(self, entry: Entry, state: State, why: Reason | None) -> tuple[State, Reason | None]:
        ref = entry.planned.ref
        if entry.planned.action == "release" and entry.did("release", "unprotect") and state is not State.ERROR:
            return State.RELEASED, None
        if entry.did(*MARKS):
            return State.ANNOUNCED if entry.did("announce") else State.WITHDRAWN, None
        if not self.store:
            return (State.TERMINATING, None) if entry.planned.action == "wait" else (state, why)
        if state is State.ERROR or (not entry.obj and self.store.is_unlisted(ref.kind, ref.namespace)):
            return state, why
        if not (obj := self.present(entry)):
            return self._fate_of_gone(entry, self.store)
        is_left_alone = entry.planned.action == "force" and state is State.KEPT and not entry.removed
        if (
            entry.planned.action == "release"
            or entry.is_mark
            or is_left_alone
            or (state is State.BLOCKED and why and why.reason != "held")
        ):
            return state, why
        if obj.being_deleted or entry.removed:
            return State.TERMINATING, None
        if state is not State.BLOCKED and why and (owner := self._removed_owner(entry)):
            if why.reason not in ("deferred", "interrupted"):
                self.warnings.add(
                    f"{obj} in {obj.namespace} goes with {owner}, deleted before this held: {why.detail}."
                )
            return State.TERMINATING, Reason("cascade", f"Garbage collection takes it after {owner}")
        return state, why

    def _fate_of_gone(self, entry: Entry, store: Store) -> tuple[State, Reason | None]:
        if not entry.removed and entry.planned.action == "delete" and self._went_with_owner(entry):
            self.record(entry, "cascade", Outcome.DONE)
        if entry.removed:
            return State.DELETED, None
        if entry.planned.ref in store.by_ref:
            return State.KEPT, namesake(entry.planned.ref)
        return State.ABSENT, None

    def owners_of(self, entry: Entry) -> list[Entry]:
        """The entries above it, near and far."""
        found, frontier = {entry}, [entry]
        for dependent in frontier:
            for reference in dependent.obj.owners if dependent.obj else ():
                if (owner := self.by_uid.get(reference.uid)) and owner not in found:
                    found.add(owner)
                    frontier.append(owner)
        return frontier[1:]

    def _removed_owner(self, entry: Entry) -> Entry | None:
        """An owner that this run has deleted, if no other can hold garbage collection back."""
        references = entry.obj.owners if entry.obj else ()
        if (
            self.store
            and len(references) > 1
            and any(self._stands(reference.uid, self.store) for reference in references)
        ):
            return None
        return next((owner for owner in self.owners_of(entry) if owner.removed), None)

    @staticmethod
    def _stands(uid: str, store: Store) -> bool:
        return (owner := store.by_uid.get(uid)) is not None and not owner.being_deleted

    def _went_with_owner(self, entry: Entry) -> bool:
        """Garbage collection may beat this run to what it owned. That is still this run's doing."""
        return not entry.outlived_by_owners and self._removed_owner(entry) is not None


def _object_of(planned: PlannedObject, store: Store, scanned_at: float) -> Obj | None:
    kind, namespace, _name = planned.ref
    if store.is_unlisted(kind, namespace):
        return None if planned.uid or kind == POD else Obj.unseen(planned.ref, planned.api_version)
    obj = store.by_ref.get(planned.ref)
    return obj if obj and (obj.uid == planned.uid if planned.uid else obj.created <= scanned_at) else None
