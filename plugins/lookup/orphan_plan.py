# Copyright the kubesweep.orphans maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: orphan_plan
short_description: Read a saved plan
version_added: 0.1.0
description:
  - Reads a plan from M(kubesweep.orphans.k8s_orphan_facts) that was saved as JSON or YAML, in UTF-8 or UTF-16, with or
    without a byte order mark. Nothing in the file is evaluated as a template.
author:
  - The kubesweep.orphans maintainers (!UNKNOWN)
options:
  _terms:
    description:
      - The files. A relative path is tried in the current folder, then under C(files/) and beside the playbook.
    type: list
    elements: path
    required: true
"""

EXAMPLES = r"""
- name: Apply an approved plan
  kubesweep.orphans.k8s_orphan_delete:
    plan: "{{ lookup('kubesweep.orphans.orphan_plan', 'reports/localhost.json') }}"
"""

RETURN = r"""
_list:
  description: The plans.
  type: list
  elements: dict
"""

import typing as t

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..module_utils._errors import OrphansError
from ..plugin_utils._plan_file import locate_plan_file, read_plan_file


class LookupModule(LookupBase):
    def run(self, terms: list[t.Any], variables: dict[str, t.Any] | None = None, **_options: t.Any) -> list[t.Any]:
        plans = []
        for term in terms:
            if not isinstance(term, str) or not term.strip():
                raise AnsibleLookupError("The plan file's name is null or blank, which is how an unset variable looks.")
            path = locate_plan_file(term, t.cast(t.Any, self._loader), (variables or {}).get("ansible_search_path", []))
            try:
                plans.append(read_plan_file(path))
            except OrphansError as error:
                raise AnsibleLookupError(str(error)) from None
        return plans
