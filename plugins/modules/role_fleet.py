#!/usr/bin/python
# Copyright the kubesweep.orphans maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: role_fleet
short_description: Compare the fleet's report names and scopes
version_added: 0.2.0
description:
  - Internal to the C(k8s_orphans) role. It may change in any release.
  - It reads what the role's earlier tasks have registered.
author:
  - The kubesweep.orphans maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Compare the fleet's report names and scopes
  kubesweep.orphans.role_fleet:
"""

RETURN = r"""
refusal:
  description: Why this host may not delete.
  returned: when another host has this one's report name, or would clean the same objects
  type: str
msg:
  description: Which name is taken.
  returned: failure
  type: str
"""
