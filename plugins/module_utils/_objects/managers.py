# SPDX-License-Identifier: GPL-3.0-or-later
"""Signs that a deployment tool applied an object and would miss it, or that something reads it without a reference."""

from __future__ import annotations

import re

from .kinds import CONFIG_MAP, SECRET
from .types import CustomJob, Obj, Pod, Workload

_ARTIFACTS = "workflows.argoproj.io/artifact-gc"
_HELM_HOOK = "helm.sh/hook"
_TRACKING_ID = "argocd.argoproj.io/tracking-id"
_TRACKED = re.compile(r"[^:]*:[^:/]*/(?P<kind>[^:/]+):[^/]*/(?P<name>.*)")

_DEPLOYED_BY = {
    "meta.helm.sh/release-name": "Helm",
    _HELM_HOOK: "Helm",
    _TRACKING_ID: "Argo CD",
    "argocd.argoproj.io/instance": "Argo CD",
    "kustomize.toolkit.fluxcd.io/name": "Flux",
    "helm.toolkit.fluxcd.io/name": "Flux",
}
_READ_AS = {
    "argocd.argoproj.io/secret-type": "read by Argo CD",
    "grafana_dashboard": "read by Grafana",
    "grafana_datasource": "read by Grafana",
    "konghq.com/ca-cert": "read by Kong",
    "konghq.com/credential": "read by Kong",
    "sealedsecrets.bitnami.com/sealed-secrets-key": "a private key of Sealed Secrets",
    "control-plane.alpha.kubernetes.io/leader": "a leader lock",
    "kubernetes.io/service-account.name": "a ServiceAccount's token",
}
_RESERVED_NAMES = {
    SECRET: re.compile(r"sh\.helm\.release\.v1\..*|bootstrap-token-.*"),
    CONFIG_MAP: re.compile(r"sh\.helm\.release\.v1\..*|(kube-root|openshift-service)-ca\.crt|aws-auth|cluster-info"),
}

MANAGER_KEYS = frozenset({*_DEPLOYED_BY, *_READ_AS})


def managed_as(obj: Obj) -> str | None:
    """A phrase that follows "is"."""
    if _ARTIFACTS in obj.finalizers and isinstance(obj, CustomJob):
        return "the keeper of artifacts, which Argo would delete with it"
    is_made_by_controller = any(owner.controller or isinstance(obj, Pod) for owner in obj.owners)
    # Such a pod or Job has its labels from a template: the tool deployed its controller.
    if isinstance(obj, Workload) and (is_made_by_controller or (obj.finished and _HELM_HOOK in obj.annotations)):
        return None
    if obj.labels.get("app.kubernetes.io/managed-by", "").lower() == "helm" and not is_made_by_controller:
        return "deployed by Helm"
    for key in sorted(MANAGER_KEYS.intersection((*obj.labels, *obj.annotations))):
        if key in _READ_AS:
            return _READ_AS[key]
        if key != _TRACKING_ID or not _is_copy(obj):
            return f"deployed by {_DEPLOYED_BY[key]}"
    reserved = _RESERVED_NAMES.get(obj.kind)
    return "read by name by Helm or the cluster itself" if reserved and reserved.fullmatch(obj.name) else None


def _is_copy(obj: Obj) -> bool:
    """Argo CD disowns an object whose tracking id is another's. A hook with a generated name has none in its id."""
    tracked = _TRACKED.fullmatch(obj.marker(_TRACKING_ID) or "")
    return bool(tracked and (tracked["kind"] != obj.kind.name or tracked["name"] not in ("", obj.name)))
