# SPDX-License-Identifier: GPL-3.0-or-later
"""What a report needs of its inputs, checked once so that no renderer has to."""

from __future__ import annotations

import typing as t
from collections.abc import Mapping

from ...module_utils._model.errors import shown
from ...module_utils._model.settings import STATES
from ...module_utils._sweeping.ledger import RESULT_LISTS

Document = Mapping[str, t.Any]

# A shape is a type or a tuple of types, [shape] for a list, {str: shape} for any keys, or a mapping of field to shape.
_TEXT_OR_NONE = (str, type(None))
_RECLAIMABLE = {
    "cpu": (int, float),
    "memory_bytes": int,
    "devices": {str: int},
    "node_ports": int,
    "load_balancers": int,
}
_SUMMARY = {
    **dict.fromkeys(("groups", *STATES, "objects_to_delete"), int),
    "by_reason": {str: int},
    "by_namespace": {str: int},
    "reclaimable": _RECLAIMABLE,
}
_OBJECT = {
    **dict.fromkeys(("kind", "api_version", "name", "action"), str),
    **dict.fromkeys(("uid", "reason", "detail"), _TEXT_OR_NONE),
}
_GROUP = {
    **dict.fromkeys(("id", "namespace", "name", "state", "reason", "detail"), str),
    "job_id": _TEXT_OR_NONE,
    "age_seconds": int,
    "objects": [_OBJECT],
}
_RESULT_ROW = {
    **dict.fromkeys(("group", "kind", "namespace", "name"), str),
    **dict.fromkeys(("uid", "reason", "detail", "message", "node"), _TEXT_OR_NONE),
}

SCAN = {"cluster": {"server": str, "context": _TEXT_OR_NONE}, "scanned_at": str, "summary": _SUMMARY}
PLAN = {**SCAN, "unlisted": [{"namespace": str, "kind": str, "reason": str}], "groups": [_GROUP]}
RESULT_COUNTS = dict.fromkeys(RESULT_LISTS, int)
RESULT = {"summary": RESULT_COUNTS, **{name: [_RESULT_ROW] for name in RESULT_LISTS}}


class ShapeError(ValueError):
    """A clause that names the first field that is wrong."""


def check(value: t.Any, shape: t.Any, path: str) -> None:
    expected: t.Any = Mapping if isinstance(shape, dict) else list if isinstance(shape, list) else shape
    if not isinstance(value, expected):
        raise ShapeError(f"{path} is missing" if value is None else f"{path} cannot be {shown(value)}")
    if isinstance(shape, list):
        for position, item in enumerate(value):
            check(item, shape[0], f"{path}[{position}]")
    elif isinstance(shape, dict) and str in shape:
        for key, item in value.items():
            check(key, str, f"a key of {path}")
            check(item, shape[str], f"{path}[{shown(key)}]")
    elif isinstance(shape, dict):
        for field, inner in shape.items():
            item = value.get(field)
            if type(item) is not inner:  # Most fields are plain strings: spare them the call.
                check(item, inner, f"{path}.{field}")
