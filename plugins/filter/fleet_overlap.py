# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: fleet_overlap
short_description: Find another host that would clean the same objects
version_added: 0.1.0
description:
  - Internal to the C(k8s_orphans) role. It may change in any release.
author:
  - The kubesweep.orphans maintainers
positional: host
options:
  _input:
    description: For each host, the C(cluster) and C(settings) of its plan, or null if it has none.
    type: dict
    required: true
  host:
    description: The host to compare with the others.
    type: str
    required: true
"""

EXAMPLES = r"""
rival: "{{ scopes | kubesweep.orphans.fleet_overlap(inventory_hostname) }}"
"""

RETURN = r"""
_value:
  description: The other host's name, or an empty string.
  type: str
"""

import typing as t
from collections.abc import Mapping

from ..module_utils._options.scan import ScanOptions, read_scan_options
from ..module_utils._options.selectors import contradict
from ..module_utils._plan.limits import is_same_cluster

Scope = Mapping[str, t.Any]

_SCOPE_OPTIONS = ("preset", "label_selectors", "namespaces", "all_namespaces", "exclude_namespaces")


def fleet_overlap(scopes: Mapping[str, Scope | None], host: str) -> str:
    if not (own := scopes[host]):
        return ""
    for name, other in scopes.items():
        is_twin = other and name != host and _same_cluster(own["cluster"], other["cluster"])
        if other and is_twin and _overlap(_settings(own), _settings(other)):
            return name
    return ""


def _same_cluster(one: Scope, other: Scope) -> bool:
    return is_same_cluster(one["server"], one["uid"], other["server"], other["uid"])


def _settings(scope: Scope) -> ScanOptions:
    options = {name: value for name, value in scope["settings"].items() if name in _SCOPE_OPTIONS}
    return read_scan_options(options, lambda _spelling: None)


def _overlap(one: ScanOptions, other: ScanOptions) -> bool:
    named = (*one.namespaces, *other.namespaces)
    share_namespace = not named or any(one.covers(name) and other.covers(name) for name in named)
    return share_namespace and not any(contradict(a, b) for a in one.label_selectors for b in other.label_selectors)


class FilterModule:
    def filters(self) -> dict[str, t.Any]:
        return {"fleet_overlap": fleet_overlap}
