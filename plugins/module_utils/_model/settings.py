# SPDX-License-Identifier: GPL-3.0-or-later
"""The scan's options, checked and typed. They travel in the plan, so that delete judges as the scan did."""

from __future__ import annotations

import dataclasses
import typing as t
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from . import values as v
from .errors import OrphansError, shown
from .expressions import Expression
from .kinds import JOB, POD, SECRET, SERVICE, Kind, Resource, built_in
from .objects import Json
from .presets import PRESETS, lay_over
from .references import USER_KINDS
from .selectors import Requirement
from .times import NEVER, Duration

STATES = ("orphaned", "retained", "active", "protected", "terminating")
RULE_NAMES = (
    "finished",
    "podless",
    "over_quota",
    "inactive",
    "cancelled",
    "stuck",
    "abandoned",
    "expired",
    "custom",
    "stale_claim",
)
SYSTEM_NAMESPACES = ("kube-system", "kube-public", "kube-node-lease", "openshift-*")

# Looks up a kind that is not built in. Returns None if the cluster does not serve it.
FindResource = Callable[[str], "Resource | None"]


@dataclass(frozen=True)
class CustomReference:
    kind: Kind
    target_kind: Kind
    query: Expression


def _option(read: Callable[[t.Any], t.Any], default: t.Any = None) -> t.Any:
    return dataclasses.field(default=default, metadata={"read": read})


def _usage_checks(value: object) -> tuple[Kind, ...]:
    checks = [POD]  # Pods are listed anyway, and nothing is safe without them.
    for spelling in v.list_of(v.text)(value):
        resource = built_in(spelling)
        names = {(str(resource.kind) if resource else spelling).lower()}
        found = [kind for kind in USER_KINDS if names & {kind.name.lower(), str(kind).lower()}]
        if not found:
            raise ValueError(f"{shown(spelling)} is not one of {', '.join(map(str, USER_KINDS))}; see `references`")
        checks += found
    return tuple(dict.fromkeys(checks))


def _owner_kind(value: object) -> str:
    resource = built_in(spelling := v.text(value))
    return str(resource.kind) if resource else spelling


@dataclass(frozen=True)
class Settings:
    preset: str | None = _option(v.one_of(PRESETS))
    label_selectors: tuple[Requirement, ...] = _option(v.selectors, ())
    namespaces: tuple[str, ...] = _option(v.list_of(v.namespace, allow_empty=False), ())
    all_namespaces: bool = _option(v.flag, False)
    exclude_namespaces: tuple[str, ...] = _option(v.list_of(v.text), ())
    group_by: tuple[str, ...] = _option(v.list_of(v.label_key), ())
    states: tuple[str, ...] = _option(v.list_of(v.one_of(STATES)), STATES)
    page_size: int = _option(v.at_least(1), 500)
    max_pages: int = _option(v.at_least(1), 1000)

    skip_rules: tuple[str, ...] = _option(v.list_of(v.one_of(RULE_NAMES)), ())
    succeeded_ttl: Duration = _option(Duration.parse, Duration.parse("1h"))
    failed_ttl: Duration = _option(Duration.parse, Duration.parse("24h"))
    finished_when: Expression | None = _option(v.expression)
    min_age: Duration = _option(Duration.parse, Duration.parse("10m"))
    max_finished: int | None = _option(v.at_least(0))
    queue_label: str | None = _option(v.label_key)
    job_id_label: str | None = _option(v.label_key)
    active_ids: frozenset[str] | None = _option(v.job_ids)
    allow_no_active: bool = _option(v.flag, False)
    cancelled_ids: frozenset[str] | None = _option(v.job_ids)
    pending_ttl: Duration = _option(Duration.parse, NEVER)
    image_error_ttl: Duration = _option(Duration.parse, NEVER)
    anchor_pod_label: str | None = _option(v.label_key)
    heartbeat_annotation: str | None = _option(v.label_key)
    abandoned_ttl: Duration = _option(Duration.parse, NEVER)
    honor_expiry_markers: bool = _option(v.flag, False)
    orphan_when: Expression | None = _option(v.expression)
    release_claims: bool = _option(v.flag, False)

    keep_when: Expression | None = _option(v.expression)
    usage_checks: tuple[Kind, ...] = _option(_usage_checks, tuple(USER_KINDS))
    ignore_owners: tuple[str, ...] = _option(v.list_of(_owner_kind), ("CronJob", "ReplicaSet", "DaemonSet"))

    # These name kinds, and reading them may take discovery.
    kinds: tuple[Kind, ...] = (SERVICE, SECRET)
    companion_names: Mapping[Kind, str] = dataclasses.field(default_factory=dict)
    delete_on_finish: tuple[Kind, ...] = ()
    references: tuple[CustomReference, ...] = ()

    def selects(self, labels: Mapping[str, str]) -> bool:
        return all(requirement.met_by(labels) for requirement in self.label_selectors)

    def covers(self, namespace: str) -> bool:
        named = self.all_namespaces or namespace in self.namespaces
        return named and not any(fnmatchcase(namespace, glob) for glob in self.exclude_namespaces)

    def as_json(self) -> Json:
        """Options that `read_settings` turns back into these settings."""
        options = {name: _as_json(value) for name, value in vars(self).items() if value is not None}
        return {name: value for name, value in options.items() if value or name not in _NEVER_EMPTY}


OPTION_NAMES = tuple(field.name for field in dataclasses.fields(Settings))
_READERS = {field.name: field.metadata["read"] for field in dataclasses.fields(Settings) if field.metadata}
_NEVER_EMPTY = ("label_selectors", "namespaces")


def _as_json(value: object) -> object:
    if isinstance(value, (Kind, Duration, Expression, Requirement)):
        return str(value)
    if isinstance(value, CustomReference):
        return _as_json(vars(value))
    if isinstance(value, Mapping):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, (tuple, frozenset)):
        return [_as_json(item) for item in (sorted(value) if isinstance(value, frozenset) else value)]
    return value


def resolve_settings(options: Json, context_namespace: str, find: FindResource) -> Settings:
    """Settings from a task's options, its preset and the defaults that depend on other options."""
    # Read alone first, so that a preset cannot hide an empty list or complete a broken expression.
    preset = v.read_each(_READERS, options).get("preset")
    merged = lay_over(PRESETS[preset], options) if preset else dict(options)
    if merged.get("all_namespaces"):
        merged.setdefault("exclude_namespaces", SYSTEM_NAMESPACES)
    elif "namespaces" not in merged:
        merged["namespaces"] = [context_namespace]
        merged.setdefault("exclude_namespaces", SYSTEM_NAMESPACES)
    settings = read_settings(merged, find)

    for option in options.keys() & {"companion_names", "delete_on_finish"}:
        for kind in getattr(settings, option):
            if kind not in settings.kinds:
                raise OrphansError(f"{option}: {kind} is not in kinds.")
    if settings.namespaces and not any(map(settings.covers, settings.namespaces)):
        raise OrphansError(
            f"namespaces: exclude_namespaces leaves nothing of {', '.join(settings.namespaces)} to scan; "
            "a system namespace is scanned only when it is named in namespaces."
        )
    return settings


def read_settings(options: Mapping[str, t.Any], find: FindResource) -> Settings:
    if unknown := sorted(map(str, options.keys() - set(OPTION_NAMES))):
        raise OrphansError(f"{shown(unknown[0])} is not an option that this release knows.")
    fields = v.read_each(_READERS, options)
    if not fields.get("preset") and not fields.get("label_selectors"):
        raise OrphansError("Set preset or label_selectors to say which jobs are meant.")
    if bool(fields.get("namespaces")) == bool(fields.get("all_namespaces")):
        raise OrphansError("Set either namespaces or all_namespaces, and not both.")
    return Settings(**fields, **_KindReader(find).read(options))


class _KindReader:
    def __init__(self, find: FindResource) -> None:
        self._find = find

    def read(self, options: Mapping[str, t.Any]) -> Json:
        readers: dict[str, Callable[[object], object]] = {
            "references": v.list_of(self._reference),
            "kinds": v.list_of(self._companion),
            "delete_on_finish": v.list_of(self._companion),
            "companion_names": self._companion_names,
        }
        return v.read_each(readers, options)

    def _resource(self, value: object) -> Resource | None:
        resource = built_in(v.text(value)) or self._find(v.text(value))
        if resource and not resource.namespaced:
            raise ValueError(f"{shown(value)} is not a namespaced kind")
        return resource

    def _companion(self, value: object) -> Kind:
        if not (resource := self._resource(value)):
            raise ValueError(f"the cluster serves no kind {shown(value)}")
        if resource.kind in (POD, JOB):
            raise ValueError(f"{shown(value)} is not a companion; pods and Jobs are always included")
        return resource.kind

    def _companion_names(self, value: object) -> dict[Kind, str]:
        names = {self._companion(kind): v.name_template(name) for kind, name in v.mapping(value).items()}
        if any(kind.group == "resource.k8s.io" for kind in names):
            raise ValueError("a device claim may be a user's, so it is never deleted unseen")
        return names

    def _reference(self, value: object) -> CustomReference:
        if (entry := v.mapping(value)).keys() != {"kind", "target_kind", "query"}:
            raise ValueError("each entry needs exactly kind, target_kind and query")
        query = v.expression(entry["query"])
        return CustomReference(self._maybe_served(entry["kind"]), self._maybe_served(entry["target_kind"]), query)

    def _maybe_served(self, value: object) -> Kind:
        resource = self._resource(value)
        return resource.kind if resource else Kind(*v.text(value).split(".", 1))
