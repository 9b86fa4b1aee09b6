# SPDX-License-Identifier: GPL-3.0-or-later
"""The controller's side of k8s_orphan_facts."""

from __future__ import annotations

from ..module_utils._ansible.argument_specs import SCAN
from ..module_utils._scan.task import run_scan
from ..plugin_utils._action import ClusterAction


class ActionModule(ClusterAction):
    module = "kubesweep.orphans.k8s_orphan_facts"
    spec = SCAN
    work = staticmethod(run_scan)
