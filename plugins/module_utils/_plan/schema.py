# SPDX-License-Identifier: GPL-3.0-or-later
"""The layout of a plan. The delete and the reports both check a plan against it before they read it."""

from __future__ import annotations

import typing as t
from collections.abc import Callable, Mapping

from .._errors import shown
from .._options.scan import STATES

FORMAT = 2  # Each has every key of the last, in the same meaning, so one reader serves all.
WRITES = ("delete", "release")
ACTIONS = (*WRITES, "cascade", "wait", "keep")

Document = Mapping[str, t.Any]


class Only(t.NamedTuple):
    """A field that just one reader needs. The other accepts a plan without it."""

    reader: t.Literal["delete", "reports"]
    shape: t.Any


class Maybe(t.NamedTuple):
    """A field that may be missing or null: older plans lack it, or it needs an option."""

    shape: t.Any


def _for_reports(shape: t.Any) -> Only:
    return Only("reports", Maybe(shape))


# A shape is a type or a tuple of types, [shape] for a list, {str: shape} for any keys, or a mapping of field to shape.
TEXT_OR_NONE = (str, type(None))
_NUMBER = (int, float)
_RECLAIMABLE = {
    "cpu": _NUMBER,
    "memory_bytes": int,
    "devices": {str: int},
    "node_ports": int,
    "load_balancers": int,
}
_HOLDS = {field: Maybe(shape) for field, shape in {**_RECLAIMABLE, "storage_bytes": int}.items()}
_TEAM = {"orphaned": int, "reclaimable": _HOLDS, "monthly_cost": Maybe(_NUMBER)}
_SUMMARY = {
    "groups": int,
    **dict.fromkeys((*STATES, "objects_to_delete"), Only("reports", int)),
    **dict.fromkeys(("by_reason", "by_namespace"), Only("reports", {str: int})),
    "reclaimable": Only("reports", {**_RECLAIMABLE, "storage_bytes": Maybe(int)}),
    "by_policy": _for_reports({str: int}),
    "by_label": _for_reports({str: {str: _TEAM}}),
    "monthly_cost": _for_reports(_NUMBER),
}
_OBJECT = {
    **dict.fromkeys(("kind", "api_version", "name", "action"), str),
    **dict.fromkeys(("uid", "reason", "detail"), TEXT_OR_NONE),
    "ended": _for_reports({"reason": TEXT_OR_NONE, "exit_code": Maybe(int), "node": TEXT_OR_NONE}),
}
_GROUP = {
    **dict.fromkeys(("id", "namespace", "state", "reason"), str),
    **dict.fromkeys(("name", "detail"), Only("reports", str)),
    "job_id": Only("reports", TEXT_OR_NONE),
    "age_seconds": int,
    "namespace_terminating": (bool, type(None)),
    "policy": TEXT_OR_NONE,
    "due_at": _for_reports(str),
    "holds": _for_reports(_HOLDS),
    "labels": _for_reports({str: str}),
    "monthly_cost": _for_reports(_NUMBER),
    "objects": [_OBJECT],
}
_EXPLANATION = {"object": str, **dict.fromkeys(("group", "state", "reason", "detail"), TEXT_OR_NONE)}
_POLICY = {
    "name": str,
    "preset": TEXT_OR_NONE,
    "all_namespaces": Maybe(bool),
    **dict.fromkeys(("namespaces", "namespace_selectors", "exclude_namespaces", "label_selectors"), Maybe([str])),
}
# What the reports read of `settings`. The delete reads all of it, as the options of a scan.
REPORTED_SETTINGS = Maybe({"policies": Maybe([_POLICY]), "report_by": Maybe([str])})
HEADER = {
    "cluster": {"server": str, "context": TEXT_OR_NONE, "uid": TEXT_OR_NONE},
    "scanned_at": Only("reports", str),  # The delete also takes the datetime that YAML makes of it.
    "summary": _SUMMARY,
}
UNLISTED = [{"namespace": str, "kind": str, "reason": str}]
PLAN = {
    "format": int,
    **HEADER,
    "settings": Only("delete", Mapping),
    "unlisted": Only("reports", UNLISTED),
    "groups": [_GROUP],
    "explanations": _for_reports([_EXPLANATION]),
}
_MAX_NUMBER = 1e100  # Reports add numbers up and divide them, which NaN or 10**400 would break.

_Check = Callable[[t.Any], None]


class ShapeError(ValueError):
    """Names the first field that is wrong. The path grows on the way out, so that a sound plan pays nothing for it."""

    def __init__(self, value: object, expected: type | tuple[type, ...]) -> None:
        super().__init__()
        self.path, self.value, self.is_key = "", value, False
        self.expected = expected[0] if isinstance(expected, tuple) else dict if expected is Mapping else expected

    def __str__(self) -> str:
        place = f"a key of {self.path}" if self.is_key else self.path
        return f"{place} is missing" if self.value is None else f"{place} cannot be {shown(self.value)}"

    def within(self, step: str) -> None:
        self.path = step + self.path


def check(value: t.Any, shape: t.Any, path: str, reader: str = "reports") -> None:
    try:
        _check_of(shape, reader)(value)
    except ShapeError as error:
        error.within(path)
        raise


def _check_of(shape: t.Any, reader: str) -> _Check:
    """Reads a shape once, however many groups and objects then have to fit it."""
    if isinstance(shape, Maybe):
        inner = _check_of(shape.shape, reader)
        return lambda value: None if value is None else inner(value)
    if isinstance(shape, list):
        return _list_check(_check_of(shape[0], reader))
    if isinstance(shape, dict):
        return _mapping_check(_check_of(shape[str], reader)) if str in shape else _fields_check(shape, reader)
    return _number_check(shape, reader) if shape in (int, _NUMBER) else _type_check(shape)


def _type_check(expected: t.Any) -> _Check:
    def check_type(value: t.Any) -> None:
        if not isinstance(value, expected):
            raise ShapeError(value, expected)

    return check_type


def _number_check(expected: t.Any, reader: str) -> _Check:
    def check_number(value: t.Any) -> None:
        if not isinstance(value, expected) or isinstance(value, bool):
            raise ShapeError(value, expected)
        if reader == "reports" and not abs(value) < _MAX_NUMBER:
            raise ShapeError(value, expected)

    return check_number


def _list_check(check_item: _Check) -> _Check:
    def check_list(value: t.Any) -> None:
        if not isinstance(value, list):
            raise ShapeError(value, list)
        for position, item in enumerate(value):
            try:
                check_item(item)
            except ShapeError as error:
                error.within(f"[{position}]")
                raise

    return check_list


def _mapping_check(check_item: _Check) -> _Check:
    def check_mapping(value: t.Any) -> None:
        if not isinstance(value, (dict, Mapping)):
            raise ShapeError(value, Mapping)
        for key, item in value.items():
            if not isinstance(key, str):
                wrong_key = ShapeError(key, str)
                wrong_key.is_key = True
                raise wrong_key
            try:
                check_item(item)
            except ShapeError as error:
                error.within(f"[{shown(key)}]")
                raise

    return check_mapping


def _fields_check(shape: Mapping[str, t.Any], reader: str) -> _Check:
    read = {
        field: inner.shape if isinstance(inner, Only) else inner
        for field, inner in shape.items()
        if not isinstance(inner, Only) or inner.reader == reader
    }
    fields = [(field, _plain_types(inner), _check_of(inner, reader)) for field, inner in read.items()]

    def check_fields(value: t.Any) -> None:
        if not isinstance(value, (dict, Mapping)):  # dict alone is much the faster test.
            raise ShapeError(value, Mapping)
        for field, plain_types, check_field in fields:
            if not isinstance(item := value.get(field), plain_types):
                try:
                    check_field(item)
                except ShapeError as error:
                    error.within(f".{field}")
                    raise

    return check_fields


def _plain_types(shape: t.Any) -> t.Any:
    """The types that fit a shape with no closer look. Most fields are text or absent, and this spares them a call."""
    return type(None) if isinstance(shape, Maybe) else shape if shape in (str, TEXT_OR_NONE) else ()


def check_format(document: object) -> None:
    if not isinstance(document, Mapping) or "format" not in document:
        raise ValueError("it has no `format`; pass ansible_facts['k8s_orphans'], not a task's whole result")
    if (version := document["format"]) not in range(1, FORMAT + 1):
        raise ValueError(
            f"it has format {shown(version)} and this release reads formats up to {FORMAT}; upgrade the collection"
        )
