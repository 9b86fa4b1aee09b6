# SPDX-License-Identifier: GPL-3.0-or-later
"""Labels and annotations by which people and other tools say "keep this", "this expires" or "this is mine"."""

from __future__ import annotations

import re
import typing as t
from collections.abc import Callable

from .kinds import CONFIG_MAP, SECRET
from .times import Duration, parse_time
from .types import Obj


class KeepMarker(t.NamedTuple):
    keeps: re.Pattern[str]
    releases: re.Pattern[str]  # a value that matches neither is unreadable, and keeps


def _marker(keeps: str, releases: str) -> KeepMarker:
    return KeepMarker(re.compile(keeps, re.I | re.S), re.compile(releases, re.I | re.S))


KEEP_MARKERS = {
    "kubesweep/keep": _marker("true", "false"),
    "kor/used": _marker("true", "false"),
    "janitor/ttl": _marker("forever", ".*"),
    "helm.sh/resource-policy": _marker("keep", "delete"),
    "argocd.argoproj.io/sync-options": _marker(r"(.*,)?\s*(Prune|Delete)=(false|confirm)\s*(,.*)?", ".*"),
    "kustomize.toolkit.fluxcd.io/prune": _marker("disabled", "enabled"),
    "kapp.k14s.io/delete-strategy": _marker("orphan", ""),
    "cli-utils.sigs.k8s.io/on-remove": _marker("keep", "delete"),
    "client.lifecycle.config.k8s.io/deletion": _marker("detach", ""),
}

# These ask not to disturb running work. Runners stamp them on every pod, so they mean nothing before or after.
DISRUPTION_MARKERS = {
    "descheduler.alpha.kubernetes.io/prefer-no-eviction": _marker(".*", ""),
    "karpenter.sh/do-not-disrupt": _marker("true", "false"),
    "cluster-autoscaler.kubernetes.io/safe-to-evict": _marker("false", "true"),
}


def _after_creation(value: str, created: float) -> float:
    if value.lower() == "forever":
        return float("inf")
    if not value[-1:].isalpha():
        raise ValueError("a lifetime needs a unit")
    return created + Duration.parse(value)


def _at_date(value: str, _created: float) -> float:
    # Label values cannot hold colons, so Kyverno writes times without them.
    return parse_time(re.sub(r"T(\d\d)(\d\d)(\d\d)Z$", r"T\1:\2:\3Z", value))


def _either(value: str, created: float) -> float:
    return (_at_date if "-" in value else _after_creation)(value, created)


EXPIRY_MARKERS: dict[str, Callable[[str, float], float]] = {
    "janitor/ttl": _after_creation,
    "janitor/expires": _at_date,
    "cleanup.kyverno.io/ttl": _either,
    "cleaner/ttl": _after_creation,
    "cleaner/expires": _at_date,
    "pod-cleanup.gitlab.com/ttl": _after_creation,
    "k8s-ttl-controller.twin.sh/ttl": _after_creation,
}

MANAGER_MARKERS = {
    "meta.helm.sh/release-name": "deployed by Helm",
    "argocd.argoproj.io/tracking-id": "deployed by Argo CD",
    "argocd.argoproj.io/instance": "deployed by Argo CD",
    "kustomize.toolkit.fluxcd.io/name": "deployed by Flux",
    "helm.toolkit.fluxcd.io/name": "deployed by Flux",
    "argocd.argoproj.io/secret-type": "read by Argo CD",
    "grafana_dashboard": "read by Grafana",
    "grafana_datasource": "read by Grafana",
    "control-plane.alpha.kubernetes.io/leader": "a leader lock",
    "kubernetes.io/service-account.name": "a ServiceAccount's token",
}

_RESERVED_NAMES = {
    SECRET: re.compile(r"sh\.helm\.release\.v1\..*|bootstrap-token-.*"),
    CONFIG_MAP: re.compile(r"sh\.helm\.release\.v1\..*|(kube-root|openshift-service)-ca\.crt|aws-auth|cluster-info"),
}

SUSPENSION_MARKER = "kubesweep/suspended"

MARKER_KEYS = frozenset({*KEEP_MARKERS, *DISRUPTION_MARKERS, *EXPIRY_MARKERS, *MANAGER_MARKERS, SUSPENSION_MARKER})


def suspension_mark(rule: str, uid: str | None, generation: int) -> str:
    """Bound to one spec of one Job, so that it counts for nothing on a copy, or once someone has resumed the Job."""
    return f"{rule}/{uid}/{generation}"


class Mark(t.NamedTuple):
    key: str
    value: str
    readable: bool = True

    def __str__(self) -> str:
        return f"{self.key}={self.value[:80]}" + ("" if self.readable else ", which cannot be read")


def _markers_on(obj: Obj, table: t.Mapping[str, object]) -> list[tuple[str, str]]:
    return sorted((key, place[key].strip()) for place in (obj.labels, obj.annotations) for key in place if key in table)


def keep_mark(obj: Obj, table: dict[str, KeepMarker]) -> Mark | None:
    for key, value in _markers_on(obj, table):
        if table[key].keeps.fullmatch(value):
            return Mark(key, value)
        if not table[key].releases.fullmatch(value):
            return Mark(key, value, readable=False)
    return None


def expiries(obj: Obj) -> list[tuple[float, Mark]]:
    """When each expiry marker says that the object may go. An unreadable one says never."""
    found = []
    for key, value in _markers_on(obj, EXPIRY_MARKERS):
        try:
            found.append((EXPIRY_MARKERS[key](value, obj.created), Mark(key, value)))
        except ValueError:
            found.append((float("inf"), Mark(key, value, readable=False)))
    return found


def managed_as(obj: Obj) -> str | None:
    """Who else looks after the object or reads it without a reference, as a phrase that follows "is"."""
    if obj.labels.get("app.kubernetes.io/managed-by", "").lower() == "helm":
        return "deployed by Helm"
    for key, _value in _markers_on(obj, MANAGER_MARKERS):
        return MANAGER_MARKERS[key]
    reserved = _RESERVED_NAMES.get(obj.kind)
    return "read by name by Helm or the cluster itself" if reserved and reserved.fullmatch(obj.name) else None
