"""Jobs that start, finish, reuse each other's names and borrow each other's Secrets while cleanups run."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

from .ansible import Ansible, delete_task, scan_task
from .api import ApiError
from .scene import INSTANCE, Scene, dstack_labels, owned_by

_LIVE_JOBS = 40
_WINDOW = 2  # the promised second, and one for a write that is on its way on a busy machine
_WISH_SECONDS = 8


@dataclass
class _Wish:
    """A finished job's Secret that someone has marked or begun to use."""

    job: str
    objects: dict[tuple[str, str], str]  # the Secret, and its owner if it has one
    borrower: str | None
    since: float
    in_time: bool = False  # whether the objects have outlived the window, and so have to stay


class Churn:
    """Starts jobs as a careful job system does: pod first, with companions of its own."""

    def __init__(self, scene: Scene, seed: int) -> None:
        self._scene, self._random = scene, random.Random(seed)
        self._live: dict[str, dict[tuple[str, str], str]] = {}
        self._finished: list[str] = []
        self._wishes: list[_Wish] = []
        self.counts: Counter[str] = Counter()
        self.lost: list[tuple[str, str]] = []

    def run(self, ansible: Ansible, jobs: int, cleanups: int) -> None:
        """Until that many jobs have started and that many cleanups have run beside them."""
        stop = threading.Event()
        with ThreadPoolExecutor() as pool:
            churning = pool.submit(self._churn, stop)
            try:
                while not churning.done() and (
                    self.counts["started"] < jobs or self.counts["cleanups"] < cleanups or not self.counts["honoured"]
                ):
                    self._clean(ansible)
            finally:
                stop.set()
            churning.result()
        self._follow_wishes(ending=True)
        for name in list(self._live):
            self._finish(name)
        self._clean(ansible)

    def _clean(self, ansible: Ansible) -> None:
        # No retention and no minimum age: only the checks stand between the cleanup and the live jobs.
        _, result = ansible.results(
            [scan_task(preset="dstack", succeeded_ttl=0, min_age=0), delete_task(max_groups=10**6)]
        )
        self.counts.update(result["summary"], cleanups=1, failed_cleanups=int(result["failed"]))
        self.counts.update(honoured=sum(row["reason"] in ("marked", "in_use") for row in result["kept"]))
        if self.counts["cleanups"] > 20 and not self.counts["honoured"]:
            raise AssertionError("No marker or borrower has ever come between a scan and its delete.")

    def _churn(self, stop: threading.Event) -> None:
        while not stop.is_set():
            reuse = self._finished and self._random.random() < 0.4
            self._start(
                self._finished.pop(self._random.randrange(-min(len(self._finished), 300), 0))
                if reuse
                else f"job-{self.counts['started']}"
            )
            self.counts.update(started=1, names_reused=int(bool(reuse)))
            if len(self._live) > _LIVE_JOBS:
                self._finish(self._random.choice(list(self._live)))
            if self._finished and self._random.random() < 0.15:
                self._wish(self._finished.pop(self._random.randrange(-min(len(self._finished), 100), 0)))
            self._follow_wishes()

    def _wish(self, job: str) -> None:
        scene, name = self._scene, f"{job}-registry-auth"
        if not (secret := scene.get("Secret", name)):
            return
        objects = {("Secret", name): secret["metadata"]["uid"]}
        objects |= {("Pod", owner["name"]): owner["uid"] for owner in secret["metadata"].get("ownerReferences", ())}
        borrower = f"borrower-{self.counts['started']}" if self._random.random() < 0.5 else None
        with suppress(ApiError):
            if borrower:
                scene.pod(borrower, "Pending", spec={"imagePullSecrets": [{"name": name}]})
            else:
                scene.patch("Secret", name, {"metadata": {"annotations": {"kubesweep/keep": "true"}}})
            self._wishes.append(_Wish(job, objects, borrower, time.monotonic()))

    def _follow_wishes(self, *, ending: bool = False) -> None:
        for wish in list(self._wishes):
            age = time.monotonic() - wish.since
            if age > _WINDOW and not wish.in_time and not self._missing(wish.objects):
                wish.in_time = True
                self.counts.update(["borrowed" if wish.borrower else "marked"])
            if ending or age > (_WISH_SECONDS if wish.in_time else _WINDOW):
                self.lost += self._missing(wish.objects) if wish.in_time else ()
                self._wishes.remove(wish)
                if wish.borrower:
                    self._scene.delete("Pod", wish.borrower)
                with suppress(ApiError):
                    self._scene.patch("Secret", f"{wish.job}-registry-auth", {"metadata": {"annotations": None}})

    def _missing(self, objects: dict[tuple[str, str], str]) -> list[tuple[str, str]]:
        found = {identity: self._scene.get(*identity) for identity in objects}
        return [identity for identity, obj in found.items() if not obj or obj["metadata"]["uid"] != objects[identity]]

    def _start(self, name: str) -> None:
        scene, labels = self._scene, dstack_labels(name)
        secret, service = f"{name}-registry-auth", f"{name}-service"

        def owner() -> dict:
            return owned_by(scene.get("Pod", name)) if self._random.random() < 0.4 else {}

        makers = {
            ("Pod", name): lambda: scene.pod(
                name, "Pending", spec={"imagePullSecrets": [{"name": secret}]}, labels=labels
            ),
            ("Secret", secret): lambda: scene.secret(secret, labels=labels, **owner()),
            ("Service", service): lambda: scene.service(
                service, {INSTANCE: name}, {"clusterIP": "None"}, labels=labels
            ),
        }
        self._live[name] = {}
        for identity, make in makers.items():
            with suppress(ApiError):  # An earlier job's object may or may not still be there.
                scene.delete(*identity)
            self._live[name][identity] = make()["metadata"]["uid"]

    def _finish(self, name: str) -> None:
        self.lost += self._missing(self._live.pop(name))
        self._scene.set_phase(name, "Succeeded", 5)
        self._finished.append(name)
