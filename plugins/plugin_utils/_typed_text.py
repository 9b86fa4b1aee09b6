# SPDX-License-Identifier: GPL-3.0-or-later
"""Lists and mappings that arrive as text, from `-e name=value` or from a form."""

from __future__ import annotations

import re
import shlex
import typing as t
from collections.abc import Mapping
from contextlib import suppress

import yaml
from ansible.module_utils.common.validation import check_type_dict

from ..module_utils._objects.types import Json

_MAY_HOLD_SPACES = ("label_selectors", "namespace_selectors", "driver_selectors", "impersonate_groups", "groups")
_NO_MAPPING = "it is no mapping; write JSON, or name=value,name=value"


def read_list(name: str, value: t.Any, option: Json) -> list[t.Any]:
    is_text = isinstance(value, str)
    if isinstance(value, Mapping):
        raise ValueError("it takes a list, and not a mapping")
    entries = list(value) if isinstance(value, (list, tuple, set)) else [value]
    if option["elements"] == "dict":
        return entries
    if option["elements"] == "raw":  # Job ids, whose reader knows better what may be split.
        return t.cast("list[str]", value.split(",")) if is_text else entries
    pieces = []
    for entry in entries:
        if not isinstance(entry, str) or not entry.strip():
            pieces.append(entry)
            continue
        lines = [line.strip() for line in entry.lstrip("\ufeff").splitlines() if line.strip()]
        if name not in _MAY_HOLD_SPACES:
            pieces += re.split(r"\s*,\s*|\s+", " ".join(lines))
        else:
            pieces += [piece for line in lines for piece in (line.split(",") if is_text else [line])]
    return pieces


def read_entries(value: t.Any) -> list[t.Any]:
    """A list of mappings, or its JSON or YAML. No message quotes it, since it may hold a credential."""
    with suppress(yaml.YAMLError):
        if isinstance(found := yaml.safe_load(value) if isinstance(value, str) else value, list):
            return found
    raise ValueError("it takes a list of mappings, such as [{preset: spark}, {preset: any}]")


def read_mapping(value: t.Any, spec: Json) -> Json:
    """No message quotes a value, which may be a credential."""
    if isinstance(value, Mapping):
        return dict(value)
    if not isinstance(value, str):
        raise ValueError(_NO_MAPPING)
    text = value.lstrip("\ufeff").strip()
    try:
        if text.startswith("{"):
            return dict(check_type_dict(text))
        words = shlex.shlex(text, posix=True)
        words.whitespace, words.whitespace_split, words.commenters = ", \t\r\n", True, ""
        pairs = [word.partition("=") for word in words]
    except (TypeError, ValueError):
        raise ValueError(_NO_MAPPING) from None
    found: Json = {}
    name = None
    for word, equals, rest in pairs:
        if equals:
            if (name := word) in found:
                raise ValueError(f"it sets {name} twice")
            found[name] = rest
        elif name and spec.get(name, {}).get("type") == "list":
            found[name] += f",{word}"
        else:
            raise ValueError(_NO_MAPPING)
    return found
