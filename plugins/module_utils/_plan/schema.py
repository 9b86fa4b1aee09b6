# SPDX-License-Identifier: GPL-3.0-or-later
"""The layout of a plan. The delete and the reports both check a plan against it before they read it."""

from __future__ import annotations

import typing as t
from collections.abc import Iterator, Mapping

from .._errors import shown
from .._options.scan import STATES

FORMAT = 3  # Each format keeps every key of the one before, so one reader serves all.
MARKS = ("announce", "withdraw")
WRITES = ("delete", "force", "release", *MARKS)
ACTIONS = (*WRITES, "cascade", "wait", "keep")
GOING = ("delete", "force", "cascade")  # The actions by which an object leaves the cluster.
CHANGES = ("new", "gone", "still")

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
_SHARE = {**_HOLDS, "monthly_cost": Maybe(_NUMBER)}
FREED = {**_SHARE, "by_label": Maybe({str: {str: _SHARE}})}  # in a delete's result
_SUMMARY = {
    "groups": int,
    **dict.fromkeys((*STATES, "objects_to_delete"), Only("reports", int)),
    **dict.fromkeys(("by_reason", "by_namespace"), Only("reports", {str: int})),
    "reclaimable": Only("reports", {**_RECLAIMABLE, "storage_bytes": Maybe(int)}),
    "by_policy": _for_reports({str: int}),
    "by_label": _for_reports({str: {str: _TEAM}}),
    "monthly_cost": _for_reports(_NUMBER),
    **dict.fromkeys(("suspects", "not_accused"), _for_reports(int)),
    **dict.fromkeys(("suspects_by_reason", "groups_by_policy"), _for_reports({str: int})),
}
_OBJECT = {
    **dict.fromkeys(("kind", "api_version", "name", "action"), str),
    **dict.fromkeys(("uid", "reason", "detail", "revision"), TEXT_OR_NONE),
    "member": (bool, type(None)),  # False for what the group only takes along
    "labels": _for_reports({str: str}),
    "ended": _for_reports({"reason": TEXT_OR_NONE, "exit_code": Maybe(int), "node": TEXT_OR_NONE}),
}
_GROUP = {
    **dict.fromkeys(("id", "namespace", "state", "reason"), str),
    **dict.fromkeys(("name", "detail"), Only("reports", str)),
    "job_id": Only("reports", TEXT_OR_NONE),
    "age_seconds": int,
    "namespace_terminating": (bool, type(None)),
    "policy": TEXT_OR_NONE,
    "rule": TEXT_OR_NONE,
    "contents": _for_reports({str: int}),
    "due_at": _for_reports(str),
    "holds": _for_reports(_HOLDS),
    "labels": Maybe({str: str}),
    "monthly_cost": _for_reports(_NUMBER),
    "objects": [_OBJECT],
}
_SUSPECT = {
    **dict.fromkeys(("kind", "name", "reason", "detail", "remedy"), str),
    "namespace": TEXT_OR_NONE,
    "age_seconds": int,
    "holds": Maybe(_HOLDS),
    "labels": Maybe({str: str}),
    "monthly_cost": Maybe(_NUMBER),
}
_EXPLANATION = {"object": str, **dict.fromkeys(("group", "state", "reason", "detail"), TEXT_OR_NONE)}
_POLICY = {
    "name": str,
    "preset": TEXT_OR_NONE,
    "all_namespaces": Maybe(bool),
    **dict.fromkeys(("namespaces", "namespace_selectors", "exclude_namespaces", "label_selectors"), Maybe([str])),
}
# What the reports read of `settings`. The delete reads all of it, as the options of a scan.
REPORTED_SETTINGS = Maybe({"policies": Maybe([_POLICY]), "report_by": Maybe([str]), "currency": TEXT_OR_NONE})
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
    "dump": _for_reports({"path": str, "kinds": {str: int}}),
    "only": _for_reports({str: str}),
    "unlisted": Only("reports", UNLISTED),
    "groups": [_GROUP],
    "explanations": _for_reports([_EXPLANATION]),
    "suspects": _for_reports([_SUSPECT]),
    "changes": _for_reports({change: [str] for change in CHANGES}),
    "compared_to": _for_reports({"scanned_at": TEXT_OR_NONE, "gone_by_label": {str: {str: [str]}}}),
}
_MAX_NUMBER = 1e100  # Reports add numbers up and divide them, which NaN or 10**400 would break.


class ShapeError(ValueError):
    """A document does not fit its shape. The message names the first field that is wrong."""

    def __init__(self, path: str, value: object, expected: type | tuple[type, ...]) -> None:
        super().__init__(f"{path} is missing" if value is None else f"{path} cannot be {shown(value)}")
        self.path, self.value = path, value
        self.expected = expected[0] if isinstance(expected, tuple) else dict if expected is Mapping else expected


def check(value: t.Any, shape: t.Any, path: str, reader: str = "reports") -> None:
    """Raise ShapeError if the value does not fit the shape."""
    if _all_fit([value], shape, reader):
        return
    while isinstance(shape, (Only, Maybe)):
        shape = shape.shape
    if isinstance(value, _type_of(shape)):
        for part, inner, place in _parts(value, shape, path):
            check(part, inner, place, reader)
    raise ShapeError(path, value, _type_of(shape))


def _all_fit(values: list[t.Any], shape: t.Any, reader: str) -> bool:
    """Return whether all values fit. Checking one field of all groups at a time is several times faster."""
    if isinstance(shape, Only):
        return shape.reader != reader or _all_fit(values, shape.shape, reader)
    if isinstance(shape, Maybe):
        return _all_fit([value for value in values if value is not None], shape.shape, reader)
    expected, types = _type_of(shape), set(map(type, values))
    if not all(issubclass(each, expected) for each in types):
        return False
    if isinstance(shape, list):
        return _all_fit([item for value in values for item in value], shape[0], reader)
    if isinstance(shape, dict) and str in shape:
        keys, items = [key for value in values for key in value], [item for value in values for item in value.values()]
        return _all_fit(keys, str, reader) and _all_fit(items, shape[str], reader)
    if isinstance(shape, dict):
        return all(_all_fit([value.get(field) for value in values], inner, reader) for field, inner in shape.items())
    if expected in (int, _NUMBER):
        return bool not in types and (reader != "reports" or all(abs(value) < _MAX_NUMBER for value in values))
    return True


def _type_of(shape: t.Any) -> t.Any:
    return Mapping if isinstance(shape, dict) else list if isinstance(shape, list) else shape


def _parts(value: t.Any, shape: t.Any, path: str) -> Iterator[tuple[t.Any, t.Any, str]]:
    """Yield each part of a value, with its shape and its path."""
    if isinstance(shape, list):
        yield from ((item, shape[0], f"{path}[{position}]") for position, item in enumerate(value))
    elif isinstance(shape, dict) and str in shape:
        for key, item in value.items():
            yield key, str, f"a key of {path}"
            yield item, shape[str], f"{path}[{shown(key)}]"
    elif isinstance(shape, dict):
        yield from ((value.get(field), inner, f"{path}.{field}") for field, inner in shape.items())


def check_format(document: object) -> None:
    """Raise unless the document is a plan in a format that this release reads."""
    if not isinstance(document, Mapping) or "format" not in document:
        raise ValueError("it has no `format`; pass ansible_facts['k8s_orphans'], not a task's whole result")
    if (version := document["format"]) not in range(1, FORMAT + 1):
        raise ValueError(
            f"it has format {shown(version)} and this release reads formats up to {FORMAT}; upgrade the collection"
        )


def check_whole(document: Document) -> None:
    """Raise if the document is one team's part of a plan, which lacks the scan's settings and the other groups."""
    if "only" in document:
        raise ValueError("it is one team's report, made with `only`; use the full plan")
