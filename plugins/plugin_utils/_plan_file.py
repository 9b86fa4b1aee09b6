# SPDX-License-Identifier: GPL-3.0-or-later
"""Plans as people save them."""

from __future__ import annotations

import json
import os
import typing as t
from contextlib import suppress
from pathlib import Path

import yaml
from ansible.errors import AnsibleFileNotFound
from ansible.parsing.dataloader import DataLoader

from ..module_utils._errors import OrphansError
from ..module_utils._plan.reader import read_plan

MAX_PLAN_BYTES = 512 * 2**20


def locate_plan_file(given: str, loader: DataLoader, search_path: list[str]) -> str:
    """In the current folder, then under files/ and beside the playbook."""
    if not os.path.exists(path := os.path.expanduser(str(given))):
        with suppress(AnsibleFileNotFound):
            return str(loader.path_dwim_relative_stack(search_path, "files", path))
    return path


def read_plan_file(path: str) -> dict[str, t.Any]:
    try:
        if (size := Path(path).stat().st_size) > MAX_PLAN_BYTES:
            raise OrphansError(
                f"The plan file {path} has {size // 2**20} MB and the limit is {MAX_PLAN_BYTES // 2**20} MB."
            )
        document = _parse(Path(path).read_bytes())
    except OSError as error:
        raise OrphansError(f"The plan file {path} cannot be read: {error.strerror}.") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise OrphansError(
            f"The plan file {path} is neither JSON nor YAML{f' (line {mark.line + 1})' if mark else ''}."
        ) from None
    if not isinstance(document, dict):
        raise OrphansError(f"The plan file {path} is empty or holds no mapping.")
    if "error" in document:
        raise OrphansError(f"The plan file {path} is from a scan that failed: {document['error']}")
    if hasattr(moment := document.get("scanned_at"), "isoformat"):  # YAML reads an unquoted time as one
        document["scanned_at"] = moment.isoformat()  # type: ignore[union-attr]
    try:
        read_plan(document)
    except OrphansError as error:
        raise OrphansError(f"The plan file {path} is refused. {error}") from None
    return document


def _parse(data: bytes) -> object:
    """Both parsers tell UTF-8 from UTF-16 and skip a byte order mark. The first is by far the faster."""
    try:
        return json.loads(data)
    except ValueError:
        return yaml.load(data, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))
