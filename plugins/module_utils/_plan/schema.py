# SPDX-License-Identifier: GPL-3.0-or-later
"""The layout of a plan. The delete and the reports both check a plan against it before they read it."""

from __future__ import annotations

import typing as t
from collections.abc import Mapping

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


# A shape is a type or a tuple of types, [shape] for a list, {str: shape} for any keys, or a mapping of field to shape.
TEXT_OR_NONE = (str, type(None))
_RECLAIMABLE = {
    "cpu": (int, float),
    "memory_bytes": int,
    "devices": {str: int},
    "node_ports": int,
    "load_balancers": int,
}
_SUMMARY = {
    "groups": int,
    **dict.fromkeys((*STATES, "objects_to_delete"), Only("reports", int)),
    **dict.fromkeys(("by_reason", "by_namespace"), Only("reports", {str: int})),
    "reclaimable": Only("reports", _RECLAIMABLE),
}
_OBJECT = {
    **dict.fromkeys(("kind", "api_version", "name", "action"), str),
    **dict.fromkeys(("uid", "reason", "detail"), TEXT_OR_NONE),
}
_GROUP = {
    **dict.fromkeys(("id", "namespace", "state", "reason"), str),
    **dict.fromkeys(("name", "detail"), Only("reports", str)),
    "job_id": Only("reports", TEXT_OR_NONE),
    "age_seconds": int,
    "namespace_terminating": (bool, type(None)),
    "objects": [_OBJECT],
}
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
}


class ShapeError(ValueError):
    """Names the first field that is wrong."""

    def __init__(self, path: str, value: object, expected: type | tuple[type, ...]) -> None:
        super().__init__(f"{path} is missing" if value is None else f"{path} cannot be {shown(value)}")
        self.path, self.value = path, value
        self.expected = expected[0] if isinstance(expected, tuple) else dict if expected is Mapping else expected


def check(value: t.Any, shape: t.Any, path: str, reader: str = "reports") -> None:
    if isinstance(shape, Only):
        if shape.reader == reader:
            check(value, shape.shape, path, reader)
        return
    expected: t.Any = Mapping if isinstance(shape, dict) else list if isinstance(shape, list) else shape
    if not isinstance(value, expected) or (expected is int and isinstance(value, bool)):
        raise ShapeError(path, value, expected)
    if isinstance(shape, list):
        for position, item in enumerate(value):
            check(item, shape[0], f"{path}[{position}]", reader)
    elif isinstance(shape, dict) and str in shape:
        for key, item in value.items():
            check(key, str, f"a key of {path}")
            check(item, shape[str], f"{path}[{shown(key)}]", reader)
    elif isinstance(shape, dict):
        for field, inner in shape.items():
            item = value.get(field)
            # Most fields are plain strings or absent: spare them the call.
            if type(item) is not inner and not (inner is TEXT_OR_NONE and type(item) in inner):
                check(item, inner, f"{path}.{field}", reader)


def check_format(document: object) -> None:
    if not isinstance(document, Mapping) or "format" not in document:
        raise ValueError("it has no `format`; pass ansible_facts['k8s_orphans'], not a task's whole result")
    if (version := document["format"]) not in range(1, FORMAT + 1):
        raise ValueError(
            f"it has format {shown(version)} and this release reads formats up to {FORMAT}; upgrade the collection"
        )
