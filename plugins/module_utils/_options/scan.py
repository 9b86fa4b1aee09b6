# SPDX-License-Identifier: GPL-3.0-or-later
"""The scan's options, checked and typed. They travel in the plan, so that delete judges as the scan did."""

from __future__ import annotations

import typing as t
from collections.abc import Mapping
from dataclasses import dataclass, fields
from fnmatch import fnmatchcase
from functools import cached_property

from .._errors import OrphansError, shown
from .._objects.expressions import Expression
from .._objects.kinds import POD, SECRET, SERVICE, Kind, Resource
from .._objects.parsing import Parser
from .._objects.references import CustomReference
from .._objects.referrers import REFERRER_KINDS
from .._objects.times import Duration
from .._objects.types import Json
from . import kind_names
from . import values as v
from .declaration import COUNT, DURATION, FLAG, TEXT, TEXTS, argument_spec, option, preset_option, read_given
from .kind_names import FindResource
from .presets import PRESETS, lay_over
from .selectors import Requirement
from .slips import refuse_slips

STATES = ("orphaned", "retained", "active", "protected", "terminating")
SYSTEM_NAMESPACES = ("kube-system", "kube-public", "kube-node-lease", "openshift-*")
SKIPPABLE = ("job_ttl", "eviction_marker", "managed")

_IDS: Json = {"type": "list", "elements": "raw"}
_REFERENCES: Json = {
    "type": "list",
    "elements": "dict",
    "options": {name: {**TEXT, "required": True} for name in CustomReference._fields},
}


def _duration(default: str) -> t.Any:
    return preset_option(DURATION, Duration.parse, Duration.parse(default))


@dataclass(frozen=True)
class ScanOptions:
    # What is scanned, and how it is grouped
    preset: str | None = option({**TEXT, "choices": list(PRESETS)}, v.one_of(PRESETS))
    label_selectors: tuple[Requirement, ...] = preset_option(TEXTS, v.selectors, ())
    namespaces: tuple[str, ...] = preset_option(
        {**TEXTS, "aliases": ["namespace"]}, v.list_of(v.namespace, allow_empty=False), ()
    )
    all_namespaces: bool = option(FLAG, v.flag, False)
    exclude_namespaces: tuple[str, ...] = preset_option(TEXTS, v.list_of(v.text), ())
    group_by: tuple[str, ...] = preset_option(TEXTS, v.list_of(v.label_key), ())
    kinds: tuple[Kind, ...] = preset_option(TEXTS, kind_names.companion_kinds, (SERVICE, SECRET), names_kinds=True)
    companion_names: Mapping[Kind, str] = preset_option(
        {"type": "dict"}, kind_names.companion_names, {}, names_kinds=True
    )
    states: tuple[str, ...] = preset_option({**TEXTS, "choices": list(STATES)}, v.list_of(v.one_of(STATES)), STATES)
    page_size: int = option(COUNT, v.at_least(1), 500)
    max_pages: int = option(COUNT, v.at_least(1), 1000)

    # Rules
    skip_rules: tuple[str, ...] = preset_option(TEXTS, v.list_of(v.keyword), ())
    succeeded_ttl: Duration = _duration("1h")
    failed_ttl: Duration = _duration("24h")
    finished_when: Expression | None = preset_option(TEXT, v.expression)
    unread_when: Expression | None = preset_option(TEXT, v.expression)
    unread_ttl: Duration = _duration("7d")
    delete_on_finish: tuple[Kind, ...] = preset_option(TEXTS, kind_names.companion_kinds, (), names_kinds=True)
    min_age: Duration = _duration("10m")
    max_finished: int | None = preset_option(COUNT, v.at_least(0))
    queue_label: str | None = preset_option(TEXT, v.label_key)
    job_id_label: str | None = preset_option(TEXT, v.label_key)
    active_ids: frozenset[str] | None = preset_option(_IDS, v.job_ids)
    allow_no_active: bool = option(FLAG, v.flag, False)
    cancelled_ids: frozenset[str] | None = preset_option(_IDS, v.job_ids)
    pending_ttl: Duration = _duration("never")
    image_error_ttl: Duration = _duration("never")
    anchor_pod_label: str | None = preset_option(TEXT, v.label_key)
    heartbeat_annotation: str | None = preset_option(TEXT, v.label_key)
    abandoned_ttl: Duration = _duration("never")
    honor_expiry_markers: bool = preset_option(FLAG, v.flag, False)
    orphan_when: Expression | None = preset_option(TEXT, v.expression)
    release_claims: bool = preset_option(FLAG, v.flag, False)

    # Protections
    keep_when: Expression | None = preset_option(TEXT, v.expression)
    usage_checks: tuple[Kind, ...] = preset_option(TEXTS, kind_names.usage_checks, tuple(REFERRER_KINDS))
    references: tuple[CustomReference, ...] = preset_option(_REFERENCES, kind_names.references, (), names_kinds=True)
    ignore_owners: tuple[str, ...] = preset_option(
        TEXTS, v.list_of(kind_names.owner_kind), ("CronJob", "ReplicaSet", "DaemonSet")
    )
    await_owners: tuple[Kind, ...] = preset_option(TEXTS, kind_names.job_kinds, ())
    overrule_owners: tuple[str, ...] = preset_option(TEXTS, kind_names.served_owner_kinds, (), names_kinds=True)
    skip_protections: tuple[str, ...] = preset_option(
        {**TEXTS, "choices": list(SKIPPABLE)}, v.list_of(v.one_of(SKIPPABLE)), ()
    )
    reused_labels: tuple[str, ...] = preset_option(TEXTS, v.list_of(v.label_key), ())
    driver_selectors: tuple[Requirement, ...] = preset_option(TEXTS, v.selectors, ())
    driver_kinds: tuple[Kind, ...] = preset_option(TEXTS, kind_names.companion_kinds, (), names_kinds=True)
    allow_unlisted: tuple[Kind, ...] = preset_option(TEXTS, kind_names.consulted_kinds, (), names_kinds=True)

    @cached_property
    def targets_of(self) -> Mapping[Kind, frozenset[Kind]]:
        """For each kind of user that is consulted, the kinds that it can use."""
        targets = {kind: REFERRER_KINDS[kind].targets for kind in self.usage_checks}
        for kind, target, _query in self.references:
            targets[kind] = targets.get(kind, frozenset()) | {target}
        return targets

    def parser(self, resource: Resource) -> Parser:
        """One that keeps what these options will ask about."""
        kind = resource.kind
        expressions = ("keep_when", "finished_when", "unread_when", "orphan_when") if kind == POD else ("keep_when",)
        return Parser(
            resource,
            annotations=(self.job_id_label,),
            heartbeat=self.heartbeat_annotation,
            reused_labels=self.reused_labels,
            referrer=REFERRER_KINDS.get(kind) if kind in self.usage_checks else None,
            references=[reference for reference in self.references if reference.kind == kind],
            expressions={name: getattr(self, name) for name in expressions if getattr(self, name)},
        )

    def selects(self, labels: Mapping[str, str]) -> bool:
        return all(requirement.met_by(labels) for requirement in self.label_selectors)

    def group_key(self, labels: Mapping[str, str]) -> str | None:
        """The name of the group that these labels point to."""
        keys = self.group_by
        return "/".join([labels.get(key, "") for key in keys]) if keys and labels.get(keys[0]) else None

    def covers(self, namespace: str) -> bool:
        named = self.all_namespaces or namespace in self.namespaces
        return named and not any(fnmatchcase(namespace, glob) for glob in self.exclude_namespaces)

    def as_json(self) -> Json:
        """What `read_scan_options` turns back into these options."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        options = {name: _as_json(value) for name, value in values.items() if value is not None}
        return {name: value for name, value in options.items() if value or name not in _NEVER_EMPTY}


_NEVER_EMPTY = ("label_selectors", "driver_selectors", "namespaces")


def _as_json(value: object) -> object:
    if isinstance(value, (Kind, Duration, Expression, Requirement)):
        return str(value)
    if isinstance(value, CustomReference):
        return _as_json(value._asdict())
    if isinstance(value, Mapping):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, (tuple, frozenset)):
        return [_as_json(item) for item in (sorted(value) if isinstance(value, frozenset) else value)]
    return value


def resolve_scan_options(given: Json, context_namespace: str, find: FindResource) -> ScanOptions:
    """From a task's options, its preset and the defaults that depend on other options."""
    # Read alone first, so that a preset cannot hide an empty list or complete a broken expression.
    preset = read_given(ScanOptions, given).get("preset")
    merged = lay_over(PRESETS[preset], given) if preset else dict(given)
    if "namespaces" not in merged:
        excluded = merged.get("exclude_namespaces")
        merged["exclude_namespaces"] = [] if excluded == [] else [*SYSTEM_NAMESPACES, *(excluded or ())]
        if not merged.get("all_namespaces"):
            merged["namespaces"] = [context_namespace]
    options = read_scan_options(merged, find)

    refuse_slips(given, options)
    for name in given.keys() & {"companion_names", "delete_on_finish", "driver_kinds"}:
        for kind in getattr(options, name):
            if kind not in options.kinds:
                raise OrphansError(f"{name}: {kind} is not in kinds.")
    if options.namespaces and not any(map(options.covers, options.namespaces)):
        raise OrphansError(
            f"namespaces: exclude_namespaces leaves nothing of {', '.join(options.namespaces)} to scan; "
            "a system namespace is scanned only when it is named in namespaces."
        )
    return options


def read_scan_options(given: Mapping[str, t.Any], find: FindResource) -> ScanOptions:
    if unknown := sorted(map(str, given.keys() - argument_spec(ScanOptions).keys())):
        raise OrphansError(f"{shown(unknown[0])} is not an option that this release knows.")
    options = ScanOptions(**read_given(ScanOptions, given, find))
    if not options.preset and not options.label_selectors:
        raise OrphansError("Set preset or label_selectors to say which jobs are meant.")
    if bool(options.namespaces) == options.all_namespaces:
        raise OrphansError("Set either namespaces or all_namespaces, and not both.")
    return options
