# SPDX-License-Identifier: GPL-3.0-or-later
"""Where a sweep plays out: on the cluster, or for check mode on a prediction of it."""

from __future__ import annotations

import threading
import time
import typing as t
from collections.abc import Collection, Sequence
from dataclasses import replace

from .._cluster.cluster import Cluster
from .._cluster.loader import SnapshotLoader
from .._decide.rules.stale_claim import CLAIM_FINALIZERS, staleness
from .._objects.kinds import POD
from .._objects.store import Store
from .._objects.types import DeviceClaim, Job, Obj, Pod, Ref
from .._options.delete import DeleteOptions
from .._options.scan import ScanOptions
from .arrivals import Arrivals
from .ledger import Ledger
from .review import GroupDeletion
from .writer import Outcome, Writer

_FIRST_POLL, _SLOWEST_POLL = 0.1, 2.0
_FRESH_FOR = 0.5  # seconds for which a list of pods is trusted, or longer where listing is slow
_JOB_TRACKING = "batch.kubernetes.io/job-tracking"


class Backend(t.Protocol):
    settings: ScanOptions

    def snapshot(self, namespaces: Collection[str]) -> Store: ...
    def read(self, ref: Ref) -> Obj | None: ...
    def arrivals(self) -> Arrivals: ...
    def delete(self, errand: GroupDeletion, obj: Obj) -> Outcome: ...
    def suspend(self, errand: GroupDeletion, job: Job, *, only_if_unchanged: bool) -> Outcome: ...
    def release(self, errand: GroupDeletion, claim: DeviceClaim, *, is_named: bool) -> Outcome: ...

    def wait(self, awaited: Sequence[Sequence[Pod]], deadline: float) -> bool:
        """Block until all pods of some group are out of the way. False if the deadline came first."""


class LiveBackend:
    def __init__(
        self, cluster: Cluster, loader: SnapshotLoader, settings: ScanOptions, policy: DeleteOptions, ledger: Ledger
    ) -> None:
        self.settings = settings
        self._client = cluster.client
        self._loader = loader
        self._policy = policy
        self._ledger = ledger
        self._refreshing = threading.Lock()
        self.read = loader.read

    def snapshot(self, namespaces: Collection[str]) -> Store:
        self._namespaces = sorted(namespaces)
        snapshot = self._loader.snapshot(self._namespaces)
        self._known = snapshot.by_uid.keys()
        self._arrivals, self._trusted_until = Arrivals([], self.settings), time.monotonic() + _FRESH_FOR
        return snapshot

    def arrivals(self) -> Arrivals:
        with self._refreshing:
            if (started := time.monotonic()) > self._trusted_until:
                pods = self._loader.pods(self._namespaces, only_unfinished=True)
                self._arrivals = Arrivals([pod for pod in pods if pod.uid not in self._known], self.settings)
                finished = time.monotonic()
                # Looking may take a tenth of the time at most.
                self._trusted_until = finished + max(_FRESH_FOR, 9 * (finished - started))
            return self._arrivals

    def _writer(self, errand: GroupDeletion) -> Writer:
        return Writer(self._client, self._loader, self._policy, lambda *write: self._ledger.record(errand, *write))

    def delete(self, errand: GroupDeletion, obj: Obj) -> Outcome:
        return self._writer(errand).delete(obj)

    def suspend(self, errand: GroupDeletion, job: Job, *, only_if_unchanged: bool) -> Outcome:
        return self._writer(errand).suspend(job, only_if_unchanged=only_if_unchanged)

    def release(self, errand: GroupDeletion, claim: DeviceClaim, *, is_named: bool) -> Outcome:
        return self._writer(errand).release(claim, is_named=is_named)

    def wait(self, awaited: Sequence[Sequence[Pod]], deadline: float) -> bool:
        self._ledger.activity = f"waiting for {sum(map(len, awaited))} pods to stop, such as {awaited[0][0].name}"
        namespaces = sorted({pods[0].namespace for pods in awaited})
        pause = _FIRST_POLL
        while (left := deadline - time.monotonic()) > 0:
            time.sleep(min(pause, left))
            pause = min(pause * 1.5, _SLOWEST_POLL)
            listed = self._loader.pods(namespaces)
            holding = {pod.uid for pod in listed if isinstance(pod, Pod) and self._policy.holds_companions(pod)}
            if any(holding.isdisjoint(pod.uid for pod in pods) for pods in awaited):
                return True
        return False


class CheckModeBackend:
    """Lists once and never writes. It expects pods to stop in time, and finalizers to stay."""

    def __init__(self, loader: SnapshotLoader, settings: ScanOptions, policy: DeleteOptions, ledger: Ledger) -> None:
        self.settings = settings
        self._loader = loader
        self._policy = policy
        self._ledger = ledger
        self._real: Store | None = None
        self._predicted: dict[Ref, Obj | None] = {}

    def snapshot(self, namespaces: Collection[str]) -> Store:
        self._real = self._real or self._loader.snapshot(sorted(namespaces))
        objects = (self._predicted.get(obj.ref, obj) for obj in self._real.objects)
        self._latest = replace(self._real, objects=list(filter(None, objects)))
        return self._latest

    def read(self, ref: Ref) -> Obj | None:
        return self._latest.by_ref.get(ref)

    def arrivals(self) -> Arrivals:
        return Arrivals([], self.settings)

    def delete(self, errand: GroupDeletion, obj: Obj) -> Outcome:
        # Nothing shows whether an unseen companion exists. If its pod has gone, an earlier run has probably been here.
        if (
            obj.uid is None
            and self._real
            and not any(e.ref.kind == POD and e.uid in self._real.by_uid for e in errand.planned.entries)
        ):
            return Outcome.ABSENT
        obj = self._predicted.get(obj.ref) or obj
        lingers = bool(obj.finalizers) or (isinstance(obj, Pod) and self._needs_time(obj))
        self._predicted[obj.ref] = replace(obj, deletion_due=self._latest.now) if lingers else None
        return self._note(errand, "delete", obj, Outcome.TERMINATING if lingers else Outcome.DONE)

    def _needs_time(self, pod: Pod) -> bool:
        return bool(pod.node) and not pod.finished and self._policy.grace_period != 0.0

    def suspend(self, errand: GroupDeletion, job: Job, *, only_if_unchanged: bool) -> Outcome:
        self._predicted[job.ref] = replace(job, suspended=True)
        return self._note(errand, "suspend", job, Outcome.DONE)

    def release(self, errand: GroupDeletion, claim: DeviceClaim, *, is_named: bool) -> Outcome:
        others = tuple(name for name in claim.finalizers if name not in CLAIM_FINALIZERS)
        idle = not claim.reservations and not is_named
        if not staleness(claim, self._latest, ()) and not (idle and others != claim.finalizers):
            return Outcome.ABSENT
        self._predicted[claim.ref] = replace(claim, finalizers=others)
        return self._note(errand, "release", claim, Outcome.DONE)

    def _note(self, errand: GroupDeletion, verb: str, obj: Obj, outcome: Outcome) -> Outcome:
        self._ledger.record(errand, verb, obj, outcome)
        return outcome

    def wait(self, awaited: Sequence[Sequence[Pod]], deadline: float) -> bool:
        progressed = False
        for pod in (pod for pods in awaited for pod in pods if self._policy.wait_timeout):
            if not set(pod.finalizers) - {_JOB_TRACKING}:
                self._predicted[pod.ref], progressed = None, True
            elif not pod.finished:
                self._predicted[pod.ref], progressed = replace(pod, phase="Failed"), True
        return progressed
