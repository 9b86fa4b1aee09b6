# SPDX-License-Identifier: GPL-3.0-or-later
"""References that no path leads to: names made by convention, or written inside a string."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from .kinds import CONFIG_MAP, SECRET, SERVICE, VOLUME_CLAIM
from .references import values_at_any_depth
from .types import EVERYWHERE, Json, Ref

_ALB_NAME = re.compile(r'"(service|secret)Name"\s*:\s*"([^"]+)"', re.I)
_ISTIO_CREDENTIAL = re.compile(r"(caCert)?credentialNames?$", re.I)
_TRAEFIK_SECRET = re.compile(r"urn:k8s:secret:([-.a-z0-9]+):")


def ephemeral_volume_claims(pod: Json, namespace: str) -> Iterator[Ref]:
    for volume in pod.get("spec", {}).get("volumes") or ():
        if "ephemeral" in volume:
            yield Ref(VOLUME_CLAIM, namespace, f"{pod['metadata']['name']}-{volume['name']}")


def stateful_volume_claims(stateful_set: Json, namespace: str) -> Iterator[Ref]:
    for template in stateful_set.get("spec", {}).get("volumeClaimTemplates") or ():
        yield Ref(VOLUME_CLAIM, namespace, f"{template['metadata'].get('name')}-{stateful_set['metadata']['name']}-*")


def secrets_named(*templates: str) -> Callable[[Json, str], Iterator[Ref]]:
    """After the object itself."""
    return lambda document, namespace: (
        Ref(SECRET, namespace, template.format(document["metadata"]["name"])) for template in templates
    )


def external_secret_target(document: Json, namespace: str) -> Iterator[Ref]:
    target = (document.get("spec") or {}).get("target") or {}
    yield Ref(SECRET, namespace, target.get("name") or document["metadata"]["name"])


def ingress_controller_names(ingress: Json, namespace: str) -> Iterator[Ref]:
    annotations = ingress["metadata"].get("annotations") or {}
    for key, value in annotations.items():
        for word, name in _ALB_NAME.findall(value) if key.startswith("alb.ingress.kubernetes.io/") else ():
            yield Ref(SECRET if word.lower() == "secret" else SERVICE, namespace, name)
    if elsewhere := annotations.get("projectcontour.io/tls-cert-namespace"):
        yield from (Ref(SECRET, elsewhere, tls.get("secretName", "")) for tls in ingress["spec"].get("tls") or ())


def istio_credentials(document: Json, _namespace: str) -> Iterator[Ref]:
    """A proxy reads them in its own namespace, and takes the CA from NAME-cacert."""
    for value in values_at_any_depth(document.get("spec"), _ISTIO_CREDENTIAL):
        for credential in value if isinstance(value, list) else [value]:
            scheme, _separator, place = credential.rpartition("://")
            namespace, _slash, name = place.rpartition("/")
            for spelling in (name, f"{name}-cacert", name.removesuffix("-cacert")):
                yield Ref(CONFIG_MAP if scheme == "configmap" else SECRET, namespace or EVERYWHERE, spelling)


def traefik_plugin_secrets(middleware: Json, namespace: str) -> Iterator[Ref]:
    settings = str((middleware.get("spec") or {}).get("plugin"))
    return (Ref(SECRET, namespace, name) for name in _TRAEFIK_SECRET.findall(settings))
