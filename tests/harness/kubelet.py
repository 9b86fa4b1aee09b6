"""A stand-in for the kubelet's part in a delete."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue

from .scene import Scene


@contextmanager
def slow_kubelet(scene: Scene, seconds: float, apart: float = 0, dead_node: str | None = None) -> Iterator[None]:
    """Removes each pod that long after it is deleted. It watches, as a kubelet does, so it adds no reads."""
    finished, due, seen = threading.Event(), SimpleQueue(), set()

    def watch() -> None:
        while not finished.is_set():
            for event in scene.api.watch("Pod", scene.namespace, seconds=5):
                metadata = event["object"]["metadata"]
                if metadata.get("deletionGracePeriodSeconds") and metadata["uid"] not in seen:
                    seen.add(metadata["uid"])
                    if not (dead_node and _node_of(scene, metadata["name"]) == dead_node):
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


def _node_of(scene: Scene, name: str) -> str | None:
    return (scene.get("Pod", name) or {"spec": {}})["spec"].get("nodeName")
