# SPDX-License-Identifier: GPL-3.0-or-later
"""Private to this collection."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
attributes:
  action_group:
    description: Use C(group/kubesweep.orphans.k8s) in C(module_defaults) to set the connection for both modules.
    support: full
    membership:
      - kubesweep.orphans.k8s
  async:
    description: Can run with the C(async) keyword.
    support: full
  check_mode:
    description: Can predict its result without changing anything.
    support: full
  diff_mode:
    description: Can show what it changes.
  facts:
    description: Returns C(ansible_facts).
  idempotent:
    description: A second run with the same arguments changes nothing.
    support: full
"""
