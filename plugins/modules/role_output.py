#!/usr/bin/python
# Copyright the kubesweep.orphans maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: role_output
short_description: Write the role's reports and stats
version_added: 0.2.0
description:
  - Internal to the C(k8s_orphans) role. It may change in any release.
  - It reads what the role's earlier tasks have registered.
author:
  - The kubesweep.orphans maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Write the role's reports and stats
  kubesweep.orphans.role_output:
"""

RETURN = r"""
table:
  description: The text for the console, unless the task has printed it.
  returned: success
  type: str
"""
