# SPDX-License-Identifier: GPL-3.0-or-later
"""The controller's side of k8s_orphan_delete."""

from __future__ import annotations

from ansible.utils.display import Display

from ..module_utils._ansible.argument_specs import DELETE
from ..module_utils._delete.task import run_delete
from ..module_utils._objects.types import Json
from ..plugin_utils._action import ClusterAction
from ..plugin_utils._progress import followed_file


class ActionModule(ClusterAction):
    module = "kubesweep.orphans.k8s_orphan_delete"
    spec = DELETE
    work = staticmethod(run_delete)

    def run_locally(self, arguments: Json, task_vars: Json) -> Json:
        if "progress_file" in arguments or self._task.async_val or self._task.no_log or self._connection.become:
            return super().run_locally(arguments, task_vars)
        with followed_file(lambda line: Display().display(f"[{task_vars['inventory_hostname']}] {line}")) as path:
            return super().run_locally({**arguments, "progress_file": path}, task_vars)
