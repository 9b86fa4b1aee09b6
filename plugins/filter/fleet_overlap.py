# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: fleet_overlap
short_description: Find another host that would clean the same objects
version_added: 0.1.0
description:
  - The C(k8s_orphans) role makes this comparison before a fleet deletes.
author:
  - The kubesweep.orphans maintainers (!UNKNOWN)
positional: host
options:
  _input:
    description: For each host, the C(cluster), C(settings) and C(scope) of its plan, or null if it has none.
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

from ..plugin_utils._role.overlap import fleet_overlap


class FilterModule:
    def filters(self) -> dict[str, t.Any]:
        return {"fleet_overlap": fleet_overlap}
