"""Groups of a pod, a Service and a 2 kB Secret."""

import json
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue

from tests.harness.api import Api
from tests.harness.scene import Scene

_FIELDS = [
    {"name": f"SETTING_NUMBER_{number}", "value": f"a-value-of-ordinary-length-{number}"} for number in range(48)
]
_RESOURCES = {"requests": {"cpu": "2", "memory": "8Gi"}}
# About 8 kB once the server has added managedFields.
LARGE_POD = {"containers": [{"name": "main", "image": "busybox", "env": _FIELDS, "resources": _RESOURCES}]}


def seed(scenes: list[Scene], groups: int, *, running_share: float = 0, spec: dict | None = None) -> None:
    def add(number: int) -> None:
        scene, name = scenes[number % len(scenes)], f"job-{number}"
        labels = {"app": "bench", "job": name}
        scene.secret(name, "x" * 2048, labels=labels)
        phase = "Running" if number % 100 < 100 * running_share else "Succeeded"
        scene.pod(name, phase, spec={"imagePullSecrets": [{"name": name}], **(spec or {})}, labels=labels)
        scene.service(name, labels, labels=labels)

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(add, range(groups)))


def count_left(api: Api, namespace: str | None) -> int:
    paths = (f"{api.path(kind, namespace)}?labelSelector=job" for kind in ("Pod", "Service", "Secret"))
    return sum(len(json.loads(api.request("GET", path))["items"]) for path in paths)


@contextmanager
def slow_kubelet(scene: Scene, seconds: float, apart: float = 0) -> Iterator[None]:
    """Removes each pod that long after it is deleted. It watches, as a kubelet does, so it adds no reads."""
    finished, due, seen = threading.Event(), SimpleQueue(), set()

    def watch() -> None:
        while not finished.is_set():
            for event in scene.api.watch("Pod", scene.namespace, seconds=5):
                metadata = event["object"]["metadata"]
                if metadata.get("deletionGracePeriodSeconds") and metadata["uid"] not in seen:
                    seen.add(metadata["uid"])
                    due.put((time.monotonic() + seconds, metadata["name"]))
        due.put(None)

    with ThreadPoolExecutor(10) as pool:

        def stop() -> None:
            for moment, name in iter(due.get, None):
                time.sleep(max(apart, moment - time.monotonic()))
                pool.submit(scene.stop_pod, name)

        workers = [pool.submit(watch), pool.submit(stop)]
        try:
            yield
        finally:
            finished.set()
            for worker in workers:
                worker.result()
