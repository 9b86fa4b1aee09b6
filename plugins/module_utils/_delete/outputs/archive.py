# SPDX-License-Identifier: GPL-3.0-or-later
"""The option `archive_dir`: holds a group's writes back until every pod that it would lose has its record.

Records do not count against the writes' concurrency, so a slow kubelet delays no group that has its records.
"""

from __future__ import annotations

import typing as t
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from ..._cluster.live.event_loop import EventLoop
from ..._cluster.writing import REMOVALS, Write
from ..._errors import describe
from ..._objects.store import Store
from ..._objects.types import Obj, Pod
from ..._options.delete import DeleteOptions
from ..._plan.schema import GOING
from ..entries import Entry, GroupDeletion, State
from ..ledger import Ledger
from .pod_record import Departure


class Failure(t.NamedTuple):
    """A record that could not be written."""

    entry: Entry  # the pod's own, or that of what would take it along
    message: str


Resume = Callable[[Entry, Failure | None], None]


@dataclass(eq=False)
class _Hold:
    """The entries of one group that wait for its records."""

    group: GroupDeletion
    resume: Resume
    entries: list[Entry]
    unwritten: int


class _Job(t.NamedTuple):
    """One record to write."""

    departure: Departure
    entry: Entry  # whose row points to the record
    hold: _Hold


@dataclass(eq=False)
class Archive:
    """Queues the records of pods, and hands entries back once their group has all of them."""

    loop: EventLoop
    store: Store
    ledger: Ledger
    options: DeleteOptions
    write_record: Callable[[Departure], str | None]
    has_tried: Callable[[str], bool]  # the kubelet of that node
    _holds: dict[GroupDeletion, _Hold] = field(default_factory=dict)
    _begun: set[GroupDeletion] = field(default_factory=set)
    _recorded: set[str | None] = field(default_factory=set)
    _queue: deque[_Job] = field(default_factory=deque)
    # A kubelet gets one pod until it has answered. If it hangs, it takes one place and one timeout.
    _behind_first: dict[str | None, list[_Job]] = field(default_factory=dict)
    _running: int = 0
    _closed: bool = False

    @property
    def is_busy(self) -> bool:
        return bool(self._holds)

    def delays_start_of(self, group: GroupDeletion) -> bool:
        return group in self._holds and not group.changed

    def holds(self, entry: Entry, write: Write, resume: Resume) -> bool:
        """Return whether the write has to wait for records. If so, the entry is handed to `resume` later."""
        group = entry.group
        if write.action not in (*REMOVALS, "suspend"):  # A Job that is suspended loses its pods.
            return False
        if hold := self._holds.get(group):
            hold.entries.append(entry)
            return True
        is_first = group not in self._begun
        self._begun.add(group)
        # All of the group's at once, or a refusal would leave half of it.
        pods = self._unrecorded([write.obj, *(self._going(group) if is_first else ())])
        if not pods:
            return False
        hold = self._holds[group] = _Hold(group, resume, [entry], len(pods))
        jobs = (_Job(self._departure(pod, group), self._entry_of(pod, entry), hold) for pod in pods)
        # Later ones are a Job's replacement pods, and it starts more until it is suspended.
        (self._queue.extend if is_first else self._queue.extendleft)(jobs)
        self._start_jobs()
        return True

    def close(self) -> None:
        self._closed = True

    def _going(self, group: GroupDeletion) -> list[Obj]:
        entries = (e for e in group.entries if e.planned.action in GOING and e.state is not State.KEPT)
        return list(filter(None, map(self.ledger.present, entries)))

    def _unrecorded(self, going: list[Obj]) -> list[Pod]:
        doomed = dict.fromkeys(going)
        pods = (obj for obj in (*doomed, *self.store.descendants(*doomed)) if isinstance(obj, Pod))
        # One that is being deleted already is not this run's doing, unless it is forced.
        ours = (pod for pod in pods if not pod.being_deleted or (self._action(pod) == "force" and not pod.forced))
        return [pod for pod in ours if pod.uid not in self._recorded]

    def _action(self, pod: Pod) -> str:
        entry = self.ledger.by_uid.get(pod.uid)
        return entry.planned.action if entry and entry.planned.action in GOING else "cascade"

    def _departure(self, pod: Pod, group: GroupDeletion) -> Departure:
        action, without_logs = self._action(pod), None
        if not self.options.log_lines:
            without_logs = "log_lines is 0."
        elif not pod.node:
            without_logs = "The pod has no node."
        elif action == "force":
            without_logs = f"Node {pod.node} is gone or unreachable."
        return Departure(pod, group.planned, action, without_logs)

    def _entry_of(self, pod: Pod, writing: Entry) -> Entry:
        """Return the nearest entry that the plan writes to."""
        entries = filter(None, (self.ledger.by_uid.get(obj.uid) for obj in (pod, *self.store.ancestors(pod))))
        return next((e for e in entries if e.group is writing.group and e.state is not State.UNTOUCHED), writing)

    def _start_jobs(self) -> None:
        while self._queue and self._running < self.options.concurrency and not self._closed:
            job = self._queue.popleft()
            node = None if job.departure.without_logs else job.departure.pod.node
            if job.hold.group.halted:
                self._release(job.hold, None)
            elif node in self._behind_first:
                self._behind_first[node].append(job)
            else:
                first_on = node if node and not self.has_tried(node) else None
                if first_on:
                    self._behind_first[first_on] = []
                self._running += 1
                self.loop.submit(partial(self._write, job.departure), partial(self._on_written, job, first_on))

    def _write(self, departure: Departure) -> str | Exception | None:
        try:
            return self.write_record(departure)
        except Exception as error:  # One pod must not stop the other groups.
            return error

    def _on_written(self, job: _Job, first_on: str | None, outcome: str | Exception | None) -> None:
        self._running -= 1
        self._queue.extendleft(reversed(self._behind_first.pop(first_on, [])))
        pod, hold = job.departure.pod, job.hold
        if not isinstance(outcome, Exception):
            self._recorded.add(pod.uid)
            if outcome:
                self.ledger.pod_records[pod.uid] = outcome
            if outcome and job.entry.planned.uid == pod.uid:
                job.entry.record_file = outcome
            elif outcome:
                job.entry.cascade_record_files += (outcome,)
            hold.unwritten -= 1
            if not hold.unwritten:
                self._release(hold, None)
        elif not self._closed:
            self._release(hold, Failure(job.entry, f"archive_dir: {pod} has no record. {describe(outcome)}"))
        self._start_jobs()

    def _release(self, hold: _Hold, failure: Failure | None) -> None:
        if self._holds.get(hold.group) is hold:
            del self._holds[hold.group]
            for entry in reversed(hold.entries):
                hold.resume(entry, failure)
