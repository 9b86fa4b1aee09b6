"""Groups of a pod, a Service and a 2 kB Secret."""

import json
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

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
def slow_kubelet(scene: Scene, seconds: float) -> Iterator[None]:
    """Removes each pod that long after it first sees it terminating."""
    finished, first_seen, stopped = threading.Event(), {}, set()

    def work() -> None:
        accept = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
        with ThreadPoolExecutor(8) as pool:
            while not finished.wait(0.5):
                for pod in (
                    json.loads(scene.api.request("GET", scene.api.path("Pod", scene.namespace), accept=accept))["items"]
                    or ()
                ):
                    name = pod["metadata"]["name"]
                    due = (
                        "deletionTimestamp" in pod["metadata"]
                        and first_seen.setdefault(name, time.monotonic()) + seconds
                    )
                    if due and time.monotonic() >= due and name not in stopped:
                        stopped.add(name)
                        pool.submit(scene.stop_pod, name)

    kubelet = threading.Thread(target=work)
    kubelet.start()
    try:
        yield
    finally:
        finished.set()
        kubelet.join()
