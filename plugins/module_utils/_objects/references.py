# SPDX-License-Identifier: GPL-3.0-or-later
"""Where objects name other objects: the table behind the in_use protection."""

from __future__ import annotations

import typing as t
from collections.abc import Callable, Iterator, Mapping

from . import kinds as k
from .expressions import Expression
from .kinds import CONFIG_MAP, DEVICE_CLAIM, SECRET, SERVICE, VOLUME_CLAIM, Kind
from .types import Json, Ref

# A path passes through lists, and ends at a name or at a mapping with `name` and perhaps `namespace` and `kind`.
Paths = Mapping[str, Kind]


class CustomReference(t.NamedTuple):
    """An entry of the option `references`."""

    kind: Kind
    target_kind: Kind
    query: Expression


_CONTAINER: Paths = {
    "env.valueFrom.secretKeyRef": SECRET,
    "env.valueFrom.configMapKeyRef": CONFIG_MAP,
    "envFrom.secretRef": SECRET,
    "envFrom.configMapRef": CONFIG_MAP,
}
_CLONE_SOURCE: Paths = {"dataSource": VOLUME_CLAIM, "dataSourceRef": VOLUME_CLAIM}
_SECRET_REF_DRIVERS = ("cephfs", "cinder", "flexVolume", "iscsi", "rbd", "scaleIO", "storageos")


def _under(prefix: str, paths: Paths) -> Paths:
    return {f"{prefix}.{path}": kind for path, kind in paths.items()}


_POD_SPEC: Paths = {
    **_under("containers", _CONTAINER),
    **_under("initContainers", _CONTAINER),
    **_under("ephemeralContainers", _CONTAINER),
    "imagePullSecrets": SECRET,
    "volumes.secret.secretName": SECRET,
    "volumes.projected.sources.secret": SECRET,
    "volumes.csi.nodePublishSecretRef": SECRET,
    "volumes.azureFile.secretName": SECRET,
    **{f"volumes.{driver}.secretRef": SECRET for driver in _SECRET_REF_DRIVERS},
    "volumes.configMap": CONFIG_MAP,
    "volumes.projected.sources.configMap": CONFIG_MAP,
    "volumes.persistentVolumeClaim.claimName": VOLUME_CLAIM,
    **_under("volumes.ephemeral.volumeClaimTemplate.spec", _CLONE_SOURCE),
    "volumes.glusterfs.endpoints": SERVICE,
    "subdomain": SERVICE,
    "serviceAccountName": k.SERVICE_ACCOUNT,
    "resourceClaims.resourceClaimName": DEVICE_CLAIM,
    "resourceClaims.resourceClaimTemplateName": k.DEVICE_CLAIM_TEMPLATE,
    # Before Kubernetes 1.31 these two sat one level down.
    "resourceClaims.source.resourceClaimName": DEVICE_CLAIM,
    "resourceClaims.source.resourceClaimTemplateName": k.DEVICE_CLAIM_TEMPLATE,
}

_ROUTE: Paths = {
    "spec.parentRefs": Kind("Gateway", "gateway.networking.k8s.io"),
    "spec.rules.backendRefs": SERVICE,
    "spec.rules.filters.requestMirror.backendRef": SERVICE,
    "spec.rules.backendRefs.filters.requestMirror.backendRef": SERVICE,
}


def ordinal_pattern(name: str) -> str:
    """The name under which a StatefulSet refers to a volume claim, whatever its ordinal."""
    stem, _dash, ordinal = name.rpartition("-")
    return f"{stem}-*" if ordinal.isdigit() else name


def _ephemeral_volume_claims(pod: Json, namespace: str) -> Iterator[Ref]:
    for volume in pod.get("spec", {}).get("volumes") or ():
        if "ephemeral" in volume:
            yield Ref(VOLUME_CLAIM, namespace, f"{pod['metadata']['name']}-{volume['name']}")


def _stateful_volume_claims(stateful_set: Json, namespace: str) -> Iterator[Ref]:
    for template in stateful_set.get("spec", {}).get("volumeClaimTemplates") or ():
        yield Ref(VOLUME_CLAIM, namespace, f"{template['metadata'].get('name')}-{stateful_set['metadata']['name']}-*")


def _nginx_secrets(ingress: Json, namespace: str) -> Iterator[Ref]:
    annotations = ingress["metadata"].get("annotations") or {}
    for key in ("auth-secret", "auth-tls-secret", "proxy-ssl-secret"):
        if value := annotations.get(f"nginx.ingress.kubernetes.io/{key}"):
            elsewhere, _slash, name = value.rpartition("/")
            yield Ref(SECRET, elsewhere or namespace, name)


def _issuer_secrets(node: t.Any, namespace: str) -> Iterator[Ref]:
    """Each of cert-manager's many solvers and back ends has fields of its own, all named alike."""
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    for key, child in children:
        if str(key).lower().endswith(("secretref", "credentialsref")) and isinstance(child, dict) and "name" in child:
            yield Ref(SECRET, namespace, child["name"])
        else:
            yield from _issuer_secrets(child, namespace)


class ReferrerKind:
    """One kind of object that can use others."""

    def __init__(
        self,
        paths: Paths | None = None,
        *,
        template: str | None = None,
        derived: Callable[[Json, str], Iterator[Ref]] | None = None,
        crosses_namespaces: bool = False,
    ) -> None:
        paths = {**(paths or {}), **(_under(f"{template}.spec", _POD_SPEC) if template else {})}
        self.targets = frozenset(paths.values())
        self.crosses_namespaces = crosses_namespaces
        self._template = template
        self._derived = derived
        self._tree: Json = {}
        for path, kind in paths.items():
            *branches, leaf = path.split(".")
            node = self._tree
            for branch in branches:
                node = node.setdefault(branch, {})
            node.setdefault(leaf, {})[_HERE] = kind

    def references(self, document: Json, namespace: str) -> list[Ref]:
        found = list(self._derived(document, namespace)) if self._derived else []
        _collect(document, self._tree, namespace, found)
        return found

    def template_labels(self, document: Json) -> Mapping[str, str] | None:
        if not self._template:
            return None
        for key in (*self._template.split("."), "metadata", "labels"):
            document = document.get(key) or {}
        return document


_HERE = ""


def _collect(node: t.Any, tree: Json, namespace: str, found: list[Ref]) -> None:
    if isinstance(node, list):
        for item in node:
            _collect(item, tree, namespace, found)
        return
    if _HERE in tree and (ref := reference_at(node, tree[_HERE], namespace)):
        found.append(ref)
    if isinstance(node, dict):
        for key in tree:
            if key in node:
                _collect(node[key], tree[key], namespace, found)


def reference_at(node: object, kind: Kind, namespace: str) -> Ref | None:
    if isinstance(node, str):
        return Ref(kind, namespace, node)
    if not isinstance(node, dict) or not isinstance(node.get("name"), str):
        return None
    if node.get("kind") not in (None, "", kind.name) or node.get("group") or node.get("apiGroup"):
        kind = Kind(str(node.get("kind") or kind.name), str(node.get("group") or node.get("apiGroup") or ""))
    return Ref(kind, str(node.get("namespace") or namespace), node["name"])


def _gateway_api(name: str) -> Kind:
    return Kind(name, "gateway.networking.k8s.io")


REFERRER_KINDS: dict[Kind, ReferrerKind] = {
    k.POD: ReferrerKind(
        {
            **_under("spec", _POD_SPEC),
            "status.resourceClaimStatuses.resourceClaimName": DEVICE_CLAIM,
            "status.extendedResourceClaimStatus.resourceClaimName": DEVICE_CLAIM,
        },
        derived=_ephemeral_volume_claims,
    ),
    k.JOB: ReferrerKind(template="spec.template"),
    k.CRON_JOB: ReferrerKind(template="spec.jobTemplate.spec.template"),
    k.DEPLOYMENT: ReferrerKind(template="spec.template"),
    k.REPLICA_SET: ReferrerKind(template="spec.template"),
    k.DAEMON_SET: ReferrerKind(template="spec.template"),
    k.REPLICATION_CONTROLLER: ReferrerKind(template="spec.template"),
    k.POD_TEMPLATE: ReferrerKind(template="template"),
    k.STATEFUL_SET: ReferrerKind(
        {"spec.serviceName": SERVICE, **_under("spec.volumeClaimTemplates.spec", _CLONE_SOURCE)},
        template="spec.template",
        derived=_stateful_volume_claims,
    ),
    k.INGRESS: ReferrerKind(
        {
            "spec.tls.secretName": SECRET,
            "spec.defaultBackend.service": SERVICE,
            "spec.defaultBackend.resource": CONFIG_MAP,
            "spec.rules.http.paths.backend.service": SERVICE,
            "spec.rules.http.paths.backend.resource": CONFIG_MAP,
        },
        derived=_nginx_secrets,
    ),
    k.SERVICE_ACCOUNT: ReferrerKind({"secrets": SECRET, "imagePullSecrets": SECRET}),
    VOLUME_CLAIM: ReferrerKind(_under("spec", _CLONE_SOURCE)),
    _gateway_api("Gateway"): ReferrerKind(
        {
            "spec.listeners.tls.certificateRefs": SECRET,
            "spec.tls.backend.clientCertificateRef": SECRET,
            "spec.tls.frontend.default.validation.caCertificateRefs": CONFIG_MAP,
            "spec.tls.frontend.perPort.tls.validation.caCertificateRefs": CONFIG_MAP,
            "spec.infrastructure.parametersRef": CONFIG_MAP,
        },
        crosses_namespaces=True,
    ),
    **{
        _gateway_api(f"{protocol}Route"): ReferrerKind(_ROUTE, crosses_namespaces=True)
        for protocol in ("HTTP", "GRPC", "TLS", "TCP", "UDP")
    },
    _gateway_api("BackendTLSPolicy"): ReferrerKind({"spec.validation.caCertificateRefs": CONFIG_MAP}),
    Kind("Gateway", "networking.istio.io"): ReferrerKind(
        {"spec.servers.tls.credentialName": SECRET, "spec.servers.tls.credentialNames": SECRET}
    ),
    Kind("Certificate", "cert-manager.io"): ReferrerKind({"spec.secretName": SECRET}, derived=_issuer_secrets),
    Kind("Issuer", "cert-manager.io"): ReferrerKind({"spec.ca.secretName": SECRET}, derived=_issuer_secrets),
}
