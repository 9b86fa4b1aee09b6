# SPDX-License-Identifier: GPL-3.0-or-later
"""What a scan looked at, and under which policies, in words."""

from __future__ import annotations

import typing as t
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from ...module_utils._options.namespace_names import SYSTEM_NAMESPACES
from ...module_utils._plan.schema import Document

_MAX_LISTED = 10
_MAX_POLICIES = 20  # that are named; enough for all of `preset: auto`
_UNNAMED = "default"  # What a scan calls its one policy when there is no preset to name it after.


class PolicyRow(t.NamedTuple):
    name: str
    preset: str
    scope: str


def policies(settings: Document) -> list[PolicyRow]:
    """Return the policies in a plan's settings. A plan of format 1 names none."""
    return [
        PolicyRow(entry["name"], entry.get("preset") or "", _joined(_where_within(entry, settings), _selectors(entry)))
        for entry in settings.get("policies") or ()
    ]


def scope(settings: Document, summary: Document | None = None) -> str:
    """Return the scope in words. With the plan's summary, it names only the policies that found an orphan."""
    found = summary.get("by_policy") if summary else None
    only = _entries(settings, "only_namespaces")
    return _joined(_configured_scope(settings, found), f"this run only in {_listed(only)}" if only else "")


def team_scope(only: Document, settings: Document) -> str:
    """Return the scope of one team's report. Its settings have only the namespaces in which it has something."""
    return _joined(*(f"only {key}={value}" for key, value in only.items()), _where(settings))


def _configured_scope(settings: Document, found: Mapping[str, int] | None) -> str:
    entries = settings.get("policies") or [settings]
    if len(entries) > 1:
        return _joined(_where(settings) or _where_any(entries), _finders([entry["name"] for entry in entries], found))
    [only] = entries
    preset, name = only.get("preset"), only.get("name")
    policy = "" if name in (None, preset, _UNNAMED) else f"policy {name}"
    return _joined(_where_within(only, settings), policy, _method(only), _selectors(only))


def _finders(names: Sequence[str], found: Mapping[str, int] | None) -> str:
    named = [name for name in names if found is None or found.get(name)]
    if not named:
        return f"{len(names)} policies found no orphans"
    idle = len(names) - len(named)
    rest = f" ({idle} more found no orphans)" if idle else ""
    return f"{'policies' if named[1:] else 'policy'} {_listed(named, limit=_MAX_POLICIES)}{rest}"


def _method(entry: Document) -> str:
    if entry.get("whole_namespaces"):
        return "whole namespaces"
    if entry.get("ended_ids") and not entry.get("preset"):  # A teardown, whose selectors say what it takes.
        return ""
    return f"preset {entry.get('preset') or 'none'}"


def _where(options: Document) -> str:
    names, selectors, excluded = (
        _entries(options, key) for key in ("namespaces", "namespace_selectors", "exclude_namespaces")
    )
    if names and not options.get("all_namespaces"):
        patterns = [name for name in names if "*" in name or "?" in name]
        where = f"namespace{'s' if patterns or names[1:] else ''} {_listed(names)}"
        excluded = [name for name in excluded if any(fnmatchcase(name, pattern) for pattern in patterns)]
    elif selectors or options.get("all_namespaces"):
        where = "all namespaces"
    else:
        return ""
    if set(SYSTEM_NAMESPACES) <= set(excluded):
        excluded = ["system ones", *(name for name in excluded if name not in SYSTEM_NAMESPACES)]
    labelled = f" labelled {_listed(selectors)}" if selectors else ""
    return where + labelled + (f" but {_listed(excluded)}" if excluded else "")


def _where_within(entry: Document, task: Document) -> str:
    """Say where a policy looks, within the task's scope.

    It has only the namespaces that both name, so both are given if its own globs could match more.
    """
    where, limit = _where(entry), _entries(task, "namespaces")
    names = _entries(entry, "namespaces")
    if where and limit and not (names and set(names) <= set(limit)):
        return f"{where}, within {_listed(limit)}"
    return where or _where(task)


def _where_any(entries: Sequence[Document]) -> str:
    """Say where the policies look, for a task that leaves the scope to them."""
    named = [e for e in entries if not e.get("all_namespaces") and not e.get("namespace_selectors")]
    names = list(dict.fromkeys(name for entry in named for name in _entries(entry, "namespaces")))
    places = [_where({"namespaces": names}), *(_where(entry) for entry in entries if entry not in named)]
    return _listed(list(dict.fromkeys(filter(None, places))), " and ")


def _selectors(options: Document) -> str:
    selectors = _entries(options, "label_selectors")
    return f"selectors {_listed(selectors)}" if selectors else ""


def _entries(options: Document, key: str) -> list[str]:
    value = options.get(key)
    return list(map(str, value)) if isinstance(value, list) else []


def _listed(entries: Sequence[str], separator: str = ", ", limit: int = _MAX_LISTED) -> str:
    more = len(entries) - limit
    return separator.join(entries[:limit]) + (f" and {more} more" if more > 0 else "")


def _joined(*parts: str) -> str:
    return "; ".join(filter(None, parts))
