# SPDX-License-Identifier: GPL-3.0-or-later
"""The controller's side of both modules; meta/runtime.yml routes k8s_orphan_delete here too."""

from __future__ import annotations

import os
import sys
import typing as t
from contextlib import ExitStack
from pathlib import Path

from ansible import constants as C
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils._ansible.invocation import missing_library
from ..module_utils._errors import OrphansError
from ..module_utils._objects.types import Json
from ..plugin_utils._in_process import run_in_process
from ..plugin_utils._kubeconfig import locate_kubeconfig
from ..plugin_utils._progress import followed_file

_OWN_PLAYBOOKS = Path(__file__).resolve().parents[2] / "playbooks"


class ActionModule(ActionBase):
    _supports_async = True

    def run(self, tmp: str | None = None, task_vars: dict[str, t.Any] | None = None) -> Json:
        task_vars = task_vars or {}
        result: Json = super().run(tmp, task_vars)
        if self._connection.transport.rpartition(".")[2] != "local":
            return {**result, **self._run_module(self._task.args, task_vars)}
        try:
            return {**result, **self._run_locally(dict(self._task.args), task_vars)}
        except OrphansError as error:
            return {**result, "failed": True, "changed": False, "msg": str(error)}

    def _run_locally(self, arguments: Json, task_vars: Json) -> Json:
        # Ansible runs local modules in the playbook's folder. For our playbooks that is inside the collection.
        if Path(self._loader.get_basedir()).resolve() == _OWN_PLAYBOOKS:
            self._loader.set_basedir(os.getcwd())
        # An inventory host that stands for a cluster should find the libraries that were installed beside Ansible.
        target_vars = task_vars.get("ansible_delegated_vars", {}).get(self._task.delegate_to, task_vars)
        python, origin = C.config.get_config_value_and_origin("INTERPRETER_PYTHON", variables=target_vars)
        if origin == "default":
            python = sys.executable
            task_vars = {**task_vars, "ansible_python_interpreter": python}
        if "kubeconfig" in arguments:
            arguments["kubeconfig"] = locate_kubeconfig(
                arguments["kubeconfig"], self._loader, self._task.get_search_path()
            )

        # Not resolved_action: on ansible-core 2.16 that names this plugin, for either module.
        module = self._task.action.rpartition(".")[2]
        with ExitStack() as stack:
            if module == "k8s_orphan_delete" and not (
                self._task.async_val or self._task.no_log or self._connection.become
            ):
                host = task_vars["inventory_hostname"]
                arguments.setdefault(
                    "progress_file",
                    stack.enter_context(followed_file(lambda line: Display().display(f"[{host}] {line}"))),
                )
            result = None
            if self._worker_can_stand_in(python):
                modes = {"check_mode": bool(self._task.check_mode), "diff_mode": bool(self._task.diff)}
                result = run_in_process(module, arguments, self._loader.get_basedir(), **modes)
            return result or self._run_module(arguments, task_vars)

    def _worker_can_stand_in(self, python: str) -> bool:
        """Whether a process of its own would have the same interpreter, user and environment as this one."""
        return (
            sys.platform == "linux"  # macOS kills a forked process that looks up its proxy settings.
            and python == sys.executable
            and not (self._task.async_val or self._connection.become or any(self._task.environment or ()))
            and not missing_library()
        )

    def _run_module(self, arguments: Json, task_vars: Json) -> Json:
        wrap_async = bool(self._task.async_val) and not self._connection.has_native_async
        result: Json = self._execute_module(module_args=arguments, task_vars=task_vars, wrap_async=wrap_async)
        if not wrap_async:
            self._remove_tmp_path(self._connection._shell.tmpdir)
        return result
