# SPDX-License-Identifier: GPL-3.0-or-later
"""The record of a sweep: every planned object ends in exactly one result list."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterable, Sequence

from .._decide.verdicts import Reason
from .._errors import OrphansError, shown
from .._objects.kinds import JOB, POD
from .._objects.times import format_time
from .._objects.types import Json, Obj, Pod, Ref
from .._plan.reader import Entry, PlannedGroup
from .review import GroupDeletion, namesake
from .writer import CHANGES, Outcome

RESULT_LISTS = ("deleted", "released", "absent", "terminating", "kept", "blocked", "errors")
JOURNAL_FORMAT = 1


class Ledger:
    """One thread works on an errand at a time. Across errands, only atomic appends are shared."""

    def __init__(self) -> None:
        self.changed = False
        self.warnings: set[str] = set()
        self.activity = "checking the plan"
        self.total = 0
        self._errands: list[GroupDeletion] = []
        self._rows: dict[str, list[Json]] = {name: [] for name in RESULT_LISTS}
        self._written: list[tuple[str, Ref]] = []
        self._journal: int | None = None

    @property
    def settled(self) -> int:
        return sum(map(len, self._rows.values()))

    def take_on(self, groups: Iterable[PlannedGroup]) -> list[GroupDeletion]:
        errands = [GroupDeletion.of(group) for group in groups]
        self._errands += errands
        self.total += sum(len(errand.open) for errand in errands)
        return errands

    def open_journal(self, path: str | None, cluster: Json) -> None:
        self._server = cluster["server"]
        try:
            self._journal = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600) if path else None
        except OSError as error:
            raise OrphansError(f"journal: cannot write {shown(path)}: {error.strerror}.") from None

    def record(self, errand: GroupDeletion, verb: str, obj: Obj, outcome: Outcome) -> None:
        """A write was sent."""
        if outcome in CHANGES:
            self.changed = True
            self._written.append((verb, obj.ref))
        if self._journal is not None:
            line = {"format": JOURNAL_FORMAT, "time": format_time(time.time()), "server": self._server, "action": verb}
            line.update(_row(errand, obj.ref, obj.uid), api_version=obj.api_version, reason=errand.planned.reason)
            try:
                # One unbuffered append per line survives a kill, and does not interleave with another run's.
                os.write(self._journal, json.dumps({**line, "outcome": outcome.value}).encode() + b"\n")
            except OSError as error:
                raise OrphansError(f"journal: cannot write: {error.strerror}.") from None

    def settle(self, errand: GroupDeletion, entry: Entry, result: str, why: Reason | None = None) -> Json:
        errand.open.remove(entry)
        row = _row(errand, entry.ref, entry.uid)
        if why:
            row.update(why._asdict())
        if result in ("terminating", "blocked") and isinstance(pod := errand.found.get(entry), Pod):
            row.update(finalizers=list(pod.finalizers), node=pod.node)
        self._rows[result].append(row)
        return row

    def settle_seen(self, errand: GroupDeletion) -> None:
        """Settle what a look has decided. Pods that are being deleted stay open: they may yet go."""
        for entry in list(errand.open):
            obj, why = errand.found.get(entry), errand.staying.get(entry)
            if obj and (obj.being_deleted or entry in errand.accepted) and entry.action != "release":
                if entry.ref.kind != POD:
                    self.settle(errand, entry, "terminating")
            elif why and entry not in errand.accepted:
                self.settle(errand, entry, "kept", why)
            elif not obj:
                self._settle_gone(errand, entry)
            elif entry.action == "wait":
                self.settle(errand, entry, "kept", Reason("recovered", f"{obj} is not being deleted"))
            else:
                errand.owners[entry] = {owner.uid for owner in obj.owners}

    def settle_delete(self, errand: GroupDeletion, entry: Entry, outcome: Outcome) -> None:
        if outcome is Outcome.CONFLICT:
            self.settle(errand, entry, "kept", namesake(entry.ref))
            return
        if outcome is not Outcome.ABSENT:
            errand.accepted.add(entry)
        if outcome is not Outcome.TERMINATING:
            self._settle_gone(errand, entry)
        elif entry.ref.kind != POD:
            self.settle(errand, entry, "terminating")

    def _settle_gone(self, errand: GroupDeletion, entry: Entry) -> None:
        # Garbage collection may beat this run to what it owned. That is still this run's doing.
        owners = errand.owners.get(entry, ())
        ours = entry in errand.accepted or any(owner.uid in owners for owner in errand.accepted)
        self.settle(errand, entry, "deleted" if ours else "absent")

    def close(self, errand: GroupDeletion, result: str, why: Reason | None = None) -> None:
        """Settle all that is still open. What is already being deleted cannot be kept."""
        for entry in list(errand.open):
            obj = errand.found.get(entry)
            leaving = entry in errand.accepted or (obj.being_deleted if obj else entry.action == "wait")
            self.settle(errand, entry, *(("terminating", None) if leaving else (result, why)))

    def block(self, errand: GroupDeletion, pods: Sequence[Pod], why: Reason) -> None:
        entries = {entry.uid: entry for entry in errand.open}
        for pod in pods:
            if pod.uid in entries:
                self.settle(errand, entries[pod.uid], "blocked", why)
            else:
                row = {**_row(errand, pod.ref, pod.uid), **why._asdict()}
                self._rows["blocked"].append({**row, "finalizers": list(pod.finalizers), "node": pod.node})
        self.close(errand, "blocked", Reason("held", f"Waits for {pods[0]}"))

    def fail(self, errand: GroupDeletion, entry: Entry, error: Exception) -> None:
        self.settle(errand, entry, "errors")["message"] = str(error)
        if entry.ref.kind in (POD, JOB):
            self.close(errand, "blocked", Reason("held", f"Waits for {entry.ref.kind.name} {entry.ref.name}"))

    def result(self) -> Json:
        for errand in self._errands:
            self.close(errand, "kept", Reason("interrupted", "The run failed before it got this far"))
        lists = {name: sorted(rows, key=lambda row: row["group"]) for name, rows in self._rows.items()}
        return {"changed": self.changed, **lists, "summary": {name: len(rows) for name, rows in lists.items()}}

    def diff(self) -> Json:
        """Identities only, never contents."""
        names = {
            ref: f"{ref.kind} {ref.namespace}/{ref.name}" for _verb, ref in sorted(self._written, key=lambda w: w[1])
        }
        deleted = {ref for verb, ref in self._written if verb in ("delete", "evict")}
        marks = {ref: "suspended" if verb == "suspend" else "released" for verb, ref in self._written}
        return {
            "before": "".join(f"{name}\n" for name in names.values()),
            "after": "".join(f"{name} ({marks[ref]})\n" for ref, name in names.items() if ref not in deleted),
        }


def _row(errand: GroupDeletion, ref: Ref, uid: str | None) -> Json:
    return {"group": errand.planned.id, "kind": ref.kind.name, "namespace": ref.namespace, "name": ref.name, "uid": uid}
