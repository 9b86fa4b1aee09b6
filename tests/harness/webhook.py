"""A validating webhook that the real API server calls for deletes in one namespace."""

import base64
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from .api import ApiError
from .control_plane import ControlPlane
from .loopback import LoopbackServer, Reply, Request
from .scene import Scene
from .waiting import wait_until

_KIND = "ValidatingWebhookConfiguration.admissionregistration.k8s.io"
DOWN = -1


@contextmanager
def delete_webhook(plane: ControlPlane, scene: Scene, refusal: Callable[[str, str], int | None]) -> Iterator[None]:
    """`refusal` gets a kind and a name, and gives a status to refuse with, or DOWN to hang up."""

    def answer(request: Request) -> Reply | None:
        review = request.json["request"]
        if (code := None if review["dryRun"] else refusal(review["kind"]["kind"], review["name"])) == DOWN:
            return None
        response = {"uid": review["uid"], "allowed": not code, "status": {"code": code or 200, "message": "Not today"}}
        return Reply({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})

    def is_called() -> bool:
        with suppress(ApiError):
            scene.api.request("DELETE", scene.api.path("PodTemplate", scene.namespace, "probe"), {"dryRun": ["All"]})
        return bool(server.requests)

    with LoopbackServer(answer, plane.serving_certificate) as server:
        authority = base64.b64encode(plane.authority.certificate.read_bytes()).decode()
        webhook = {
            "name": "deletes.example.com",
            "clientConfig": {"url": server.url, "caBundle": authority},
            "rules": [{"operations": ["DELETE"], "apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*"]}],
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": scene.namespace}},
            "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
        }
        webhook["rules"][0]["scope"] = "Namespaced"
        scene.add("PodTemplate", "probe", {"template": {"spec": {"containers": [{"name": "c", "image": "x"}]}}})
        scene.api.create(_KIND, None, {"metadata": {"name": scene.namespace}, "webhooks": [webhook]})
        try:
            wait_until(is_called, "the webhook")
            yield
        finally:
            scene.api.delete(_KIND, None, scene.namespace)
