# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads a plan that may have been stored, edited or damaged, and refuses what does not add up."""

from __future__ import annotations

import re
import typing as t
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from . import values as v
from .errors import OrphansError, shown
from .kinds import DEVICE_CLAIM, JOB, POD, Kind
from .objects import Ref
from .plan import FORMAT, WRITES
from .settings import STATES, FindResource, Settings, read_settings
from .times import parse_time

MAX_PLAN_GROUPS = 500_000

_ACTIONS = (*WRITES, "cascade", "wait", "keep")
_CENSORED = re.compile(r"\*{8}|VALUE_SPECIFIED_IN_NO_LOG_PARAMETER")
_PATH_SEGMENT = re.compile(r"(?!\.\.?$)[^/%\x00-\x1f]{1,253}")

T = t.TypeVar("T")


class Entry(t.NamedTuple):
    """An object as the plan names it."""

    ref: Ref
    api_version: str
    uid: str | None
    action: str


@dataclass(frozen=True, slots=True)
class PlannedGroup:
    id: str
    namespace: str
    state: str
    reason: str
    age_seconds: int
    entries: tuple[Entry, ...]

    @property
    def writes(self) -> bool:
        return any(entry.action in WRITES for entry in self.entries)


@dataclass(frozen=True)
class Plan:
    server: str
    cluster_uid: str | None
    scanned_at: float
    options: Mapping[str, t.Any]
    groups_scanned: int
    groups: list[PlannedGroup]


def read_plan(document: Mapping[str, t.Any]) -> Plan:
    with v.reading("plan"):
        if "format" not in document:
            raise ValueError("it has no `format`; pass ansible_facts['k8s_orphans'], not a task's whole result")
        if (version := _field(document, "format", int)) != FORMAT:
            raise ValueError(f"it has format {version} and this release reads format {FORMAT}; upgrade the collection")
        if len(raw_groups := _field(document, "groups", list)) > MAX_PLAN_GROUPS:
            raise ValueError(f"it has {len(raw_groups)} groups and the limit is {MAX_PLAN_GROUPS}")
        cluster = _field(document, "cluster", dict)
        plan = Plan(
            server=_field(cluster, "server", str),
            cluster_uid=_optional_text(cluster, "uid"),
            scanned_at=_time(document),
            options=_field(document, "settings", dict),
            groups_scanned=_field(_field(document, "summary", dict), "groups", int),
            groups=[_group(raw, position) for position, raw in enumerate(raw_groups)],
        )
        _refuse_repeats([group.id for group in plan.groups])
        _refuse_repeats([entry.uid for group in plan.groups for entry in group.entries if entry.uid])
    return plan


def _field(holder: object, name: str, expected: type[T]) -> T:
    value = v.mapping(holder).get(name)
    if isinstance(value, str) and _CENSORED.search(value):
        raise ValueError(f"{name} was censored by no_log, so it no longer names anything; scan again")
    if not isinstance(value, expected) or isinstance(value, bool) or value == "":
        raise ValueError(f"{name} must be of type {expected.__name__}, not {shown(value)}")
    return value


def _time(document: Mapping[str, t.Any]) -> float:
    try:
        return parse_time(str(document.get("scanned_at")))  # YAML reads an unquoted time as a datetime.
    except ValueError:
        raise ValueError(f"scanned_at must be a time, not {shown(document.get('scanned_at'))}") from None


def _optional_text(holder: Mapping[str, t.Any], name: str) -> str | None:
    return None if holder.get(name, "") is None else _field(holder, name, str)


def _group(raw: t.Any, position: int) -> PlannedGroup:
    try:
        namespace = v.namespace(_field(raw, "namespace", str))
        group = PlannedGroup(
            id=_field(raw, "id", str),
            namespace=namespace,
            state=v.one_of(STATES)(_field(raw, "state", str)),
            reason=_field(raw, "reason", str).strip().lower(),
            age_seconds=_field(raw, "age_seconds", int),
            entries=tuple(_entry(obj, namespace) for obj in _field(raw, "objects", list)),
        )
        if not group.id.startswith(f"{namespace}/"):
            raise ValueError(f"id {shown(group.id)} is not in namespace {namespace}")
        if group.state in ("active", "protected") and group.writes:
            raise ValueError(f"{group.id} is {group.state}, yet has objects to delete")
    except ValueError as error:
        raise ValueError(f"groups[{position}]: {error}") from None
    return group


def _entry(raw: t.Any, namespace: str) -> Entry:
    name, api_version, action = _field(raw, "name", str), _field(raw, "api_version", str), _field(raw, "action", str)
    if not _PATH_SEGMENT.fullmatch(name):
        raise ValueError(f"{shown(name)} is not an object name")
    ref = Ref(Kind.of(api_version, _field(raw, "kind", str)), namespace, name)
    return Entry(ref, api_version, _optional_text(raw, "uid"), v.one_of(_ACTIONS)(action))


def _refuse_repeats(identities: list[str]) -> None:
    for identity, count in Counter(identities).most_common(1):
        if count > 1:
            raise ValueError(f"{shown(identity)} appears {count} times")


def settings_of(plan: Plan, find: FindResource) -> Settings:
    """The plan's settings, once it is clear that its writes stay within them."""
    try:
        settings = read_settings(plan.options, find)
    except OrphansError as error:
        raise OrphansError(f"plan: in its settings, {error}") from None
    with v.reading("plan"):
        for group in plan.groups:
            for entry in group.entries:
                if entry.action in (*WRITES, "wait"):
                    _check_within(settings, group, entry)
    return settings


def _check_within(settings: Settings, group: PlannedGroup, entry: Entry) -> None:
    kind, namespace, name = entry.ref
    if not settings.covers(namespace):
        raise ValueError(f"{group.id} is outside the namespaces that were scanned")
    if entry.action == "delete" and kind not in (POD, JOB, *settings.kinds):
        raise ValueError(f"{group.id} deletes a {kind}, which is not among the kinds that were scanned")
    if entry.action == "release" and not (kind == DEVICE_CLAIM and settings.release_claims):
        raise ValueError(f"{group.id} releases {kind} {name}, which its settings do not allow")
    if entry.uid is None:
        pods = (other.ref.name for other in group.entries if other.ref.kind == POD)
        template = settings.companion_names.get(kind)
        if not template or name not in (template.format(pod=pod) for pod in pods):
            raise ValueError(f"{kind} {name} has no uid, and companion_names does not explain it")
