"""Jobs that start, finish and reuse each other's names while cleanups run."""

import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from .ansible import Ansible, delete_task, scan_task
from .api import ApiError
from .scene import INSTANCE, Scene, dstack_labels

_LIVE_JOBS = 40


class Churn:
    """Starts jobs as a careful job system does: pod first, with companions of its own."""

    def __init__(self, scene: Scene, seed: int) -> None:
        self._scene, self._random = scene, random.Random(seed)
        self._live: dict[str, dict[tuple[str, str], str]] = {}
        self._finished: list[str] = []
        self.counts: Counter[str] = Counter()
        self.lost: list[tuple[str, str]] = []

    def run(self, ansible: Ansible, jobs: int, cleanups: int) -> None:
        """Until that many jobs have started and that many cleanups have run beside them."""
        stop = threading.Event()
        with ThreadPoolExecutor() as pool:
            churning = pool.submit(self._churn, stop)
            try:
                while (self.counts["started"] < jobs or self.counts["cleanups"] < cleanups) and not churning.done():
                    self._clean(ansible)
            finally:
                stop.set()
            churning.result()
        for name in list(self._live):
            self._finish(name)
        self._clean(ansible)

    def _clean(self, ansible: Ansible) -> None:
        # No retention and no minimum age: only the checks stand between the cleanup and the live jobs.
        _, result = ansible.results(
            [scan_task(preset="dstack", succeeded_ttl=0, min_age=0), delete_task(max_groups=10**6)]
        )
        self.counts.update(result["summary"], cleanups=1, failed_cleanups=int(result["failed"]))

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

    def _start(self, name: str) -> None:
        scene, labels = self._scene, dstack_labels(name)
        secret, service = f"{name}-registry-auth", f"{name}-service"
        makers = {
            ("Pod", name): lambda: scene.pod(
                name, "Pending", spec={"imagePullSecrets": [{"name": secret}]}, labels=labels
            ),
            ("Secret", secret): lambda: scene.secret(secret, labels=labels),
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
        for identity, uid in self._live.pop(name).items():
            found = self._scene.get(*identity)
            if not found or found["metadata"]["uid"] != uid:
                self.lost.append(identity)
        self._scene.set_phase(name, "Succeeded", 5)
        self._finished.append(name)
