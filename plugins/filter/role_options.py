# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: role_options
short_description: Gather a module's options from the role's variables
version_added: 0.1.0
description:
  - Internal to the C(k8s_orphans) role. It may change in any release.
author:
  - The kubesweep.orphans maintainers
positional: purpose
options:
  _input:
    description: The role's variables, by name.
    type: dict
    required: true
  purpose:
    description: What the options are for. Only a V(report) may go without a preset or selectors.
    type: str
    choices: [report, cleanup, delete]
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

from ansible.errors import AnsibleFilterError
from ansible.module_utils.common.validation import check_type_dict

from ..module_utils._ansible.argument_specs import DELETE, SCAN
from ..module_utils._options.connection import CONNECTION

_PREFIX = "k8s_orphans_"
_FLAT = ("preset", "namespaces", "all_namespaces", "label_selectors", "group_by")
_HOMES = {"connection": CONNECTION, "scan_options": SCAN, "delete_options": DELETE}


def role_options(variables: Mapping[str, t.Any], purpose: str) -> dict[str, t.Any]:
    given = {name.removeprefix(_PREFIX): value for name, value in variables.items()}
    mappings = {name: _mapping(name, given[name]) for name in _HOMES}
    _refuse_misplaced(given, mappings)
    if not str(given.get("report_dir", ".") or "").strip():
        raise AnsibleFilterError(f"{_PREFIX}report_dir is null or blank.")
    if purpose == "delete":
        return {**mappings["connection"], **mappings["delete_options"]}
    options = {**mappings["connection"], **mappings["scan_options"]}
    for name in given.keys() & _FLAT:
        if name in options:
            raise AnsibleFilterError(f"{name} is set both as {_PREFIX}{name} and in {_PREFIX}scan_options.")
        options[name] = given[name]
    if purpose == "report" and not options.keys() & {"preset", "label_selectors"}:
        options["preset"] = "any"
    return options


def _mapping(name: str, value: object) -> dict[str, t.Any]:
    """`-e name=value` gives a string, and the role's argument spec accepts one without converting it."""
    try:
        return dict(value) if isinstance(value, Mapping) else check_type_dict(value)
    except (TypeError, ValueError):
        raise AnsibleFilterError(f"{_PREFIX}{name} is null, blank or not a mapping.") from None


def _refuse_misplaced(given: Mapping[str, t.Any], mappings: Mapping[str, Mapping[str, t.Any]]) -> None:
    """Ignoring k8s_orphans_context or k8s_orphans_namespace would clean the wrong place."""
    if "namespace" in given and "namespaces" not in given:
        raise AnsibleFilterError(f"{_PREFIX}namespace is not a variable of this role; use {_PREFIX}namespaces.")
    for home, spec in _HOMES.items():
        for name in sorted(given.keys() & spec.keys() - {*_FLAT, *mappings[home], "plan"}):
            raise AnsibleFilterError(f"{_PREFIX}{name} is not a variable of this role; set {name} in {_PREFIX}{home}.")


class FilterModule:
    def filters(self) -> dict[str, t.Any]:
        return {"role_options": role_options}
