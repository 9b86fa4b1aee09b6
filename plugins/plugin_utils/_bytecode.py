# SPDX-License-Identifier: GPL-3.0-or-later
"""Hands our own files to Python's loader. Ansible's would compile them again in every run, and in every worker."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path

_OURS = __name__.removesuffix("plugin_utils._bytecode")


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, _target: object = None, /) -> ModuleSpec | None:
        if not (path and name.startswith(_OURS)):
            return None
        file = Path(*path, f"{name.rpartition('.')[2]}.py")
        return spec_from_file_location(name, file) if file.is_file() else None


def cache_bytecode() -> None:
    sys.meta_path.insert(0, _Finder)
