# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds a task's kubeconfig files on the controller, and opens those that are in a vault."""

from __future__ import annotations

import os
import typing as t
from pathlib import Path

import yaml
from ansible.errors import AnsibleError
from ansible.parsing.dataloader import DataLoader
from ansible.parsing.vault import is_encrypted

from ..module_utils._errors import OrphansError


def locate_kubeconfig(value: object, loader: DataLoader, search_path: list[str]) -> object:
    """Paths become absolute and vaulted files become mappings. The module explains whatever is not found."""
    if isinstance(value, list):
        return [locate_kubeconfig(item, loader, search_path) for item in value]
    if not isinstance(value, str) or not value.strip() or "\n" in value.strip() or value.lstrip().startswith("{"):
        return value
    return [_locate(path, loader, search_path) for path in value.strip().split(os.pathsep) if path]


def _locate(given: str, loader: DataLoader, search_path: list[str]) -> t.Any:
    try:
        path = loader.path_dwim_relative_stack(search_path, "files", given)
        if not is_encrypted(Path(path).read_bytes()):
            return path
    except (AnsibleError, OSError):
        return os.path.abspath(given) if os.path.exists(given) else given
    try:
        plain = loader.get_real_file(path, decrypt=True)
    except AnsibleError:
        raise OrphansError(f"kubeconfig: {path} is in a vault that no given password opens.") from None
    try:
        return yaml.safe_load(Path(plain).read_bytes())
    except yaml.YAMLError:
        raise OrphansError(f"kubeconfig: {path} is not YAML once decrypted.") from None
    finally:
        loader.cleanup_tmp_file(plain)
