# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: role_options
short_description: Gather a module's options from the role's variables
version_added: 0.1.0
description:
  - Internal to the C(k8s_orphans) role. It may change in any release.
author:
  - The kubesweep.orphans maintainers (!UNKNOWN)
positional: purpose
options:
  _input:
    description: The role's variables, by name.
    type: dict
    required: true
  purpose:
    description: What the options are for. A V(cleanup) gets no default preset.
    type: str
    choices: [report, audit, cleanup, delete]
    required: true
"""

EXAMPLES = r"""
options: "{{ {'k8s_orphans_namespaces': 'ci'} | kubesweep.orphans.role_options('report') }}"
"""

RETURN = r"""
_value:
  description: The options.
  type: dict
"""

import typing as t
from collections.abc import Mapping

from ..plugin_utils._role.variables import PREFIX, audit_options, delete_options, report_options, scan_options


def role_options(variables: Mapping[str, t.Any], purpose: str) -> dict[str, t.Any]:
    """The role's first task has checked the variables."""
    given = {name.removeprefix(PREFIX): value for name, value in variables.items()}
    if purpose == "delete":
        return delete_options(given)
    if purpose == "audit":
        return audit_options(given)
    return report_options(given) if purpose == "report" else scan_options(given)


class FilterModule:
    def filters(self) -> dict[str, t.Any]:
        return {"role_options": role_options}
