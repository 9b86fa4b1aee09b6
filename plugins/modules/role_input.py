#!/usr/bin/python
# Copyright the kubesweep.orphans maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: role_input
short_description: Check the role's variables
version_added: 0.2.0
description:
  - Internal to the C(k8s_orphans) role. It may change in any release.
author:
  - The kubesweep.orphans maintainers (!UNKNOWN)
options:
  entry_point:
    description: Where the role was entered.
    type: str
    choices: [main, report, audit, apply]
    required: true
  hosts:
    description: The hosts that C(k8s_orphans_hosts) matches.
    type: list
    elements: str
"""

EXAMPLES = r"""
- name: Check the variables
  kubesweep.orphans.role_input:
    entry_point: main
"""

RETURN = r"""
msg:
  description: The mistake, in one line.
  returned: failure
  type: str
"""
