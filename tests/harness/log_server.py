"""A stand-in for the part of a kubelet that serves logs. The real API server calls it, on loopback."""

import secrets
from collections.abc import Callable
from urllib.parse import parse_qsl, urlsplit

from .control_plane import ControlPlane
from .loopback import LoopbackServer, Reply, Request


class LogServer(LoopbackServer):
    """It is the kubelet of a new node. A log is three lines that name it, unless `special` has the pod's name."""

    def __init__(self, plane: ControlPlane) -> None:
        super().__init__(self._answer, plane.serving_certificate)
        self.special: dict[str, Callable[[], Reply | None]] = {}
        self.node = f"node-{secrets.token_hex(4)}"
        status = {
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": urlsplit(self.url).port}},
            "conditions": [{"type": "Ready", "status": "True"}],
        }
        plane.api.create("Node", None, {"metadata": {"name": self.node}, "status": status})

    def _answer(self, request: Request) -> Reply | None:
        url = urlsplit(request.path)
        _namespace, pod, container = url.path.removeprefix("/containerLogs/").split("/")
        if pod in self.special:
            return self.special[pod]()
        query = dict(parse_qsl(url.query))
        run = "previous" if query.get("previous") == "true" else "current"
        lines = [f"{pod} {container} {run} {number}\n" for number in (1, 2, 3)]
        return Reply("".join(lines[-int(query["tailLines"]) :]).encode())
