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

from ..module_utils._model.errors import OrphansError
from ..plugin_utils._kubeconfig import locate_kubeconfig
from ..plugin_utils._progress import followed_file

_OWN_PLAYBOOKS = Path(__file__).resolve().parents[2] / "playbooks"


class ActionModule(ActionBase):
    _supports_async = True

    def run(self, tmp: str | None = None, task_vars: dict[str, t.Any] | None = None) -> dict[str, t.Any]:
        task_vars = task_vars or {}
        result: dict[str, t.Any] = super().run(tmp, task_vars)
        arguments = dict(self._task.args)
        wrap_async = bool(self._task.async_val) and not self._connection.has_native_async
        with ExitStack() as stack:
            if self._connection.transport.rpartition(".")[2] == "local":
                task_vars = self._with_local_defaults(task_vars)
                try:
                    self._prepare_local_arguments(arguments, task_vars, stack, wrap_async=wrap_async)
                except OrphansError as error:
                    return {**result, "failed": True, "changed": False, "msg": str(error)}
            result.update(self._execute_module(module_args=arguments, task_vars=task_vars, wrap_async=wrap_async))
        if not wrap_async:
            self._remove_tmp_path(self._connection._shell.tmpdir)
        return result

    def _with_local_defaults(self, task_vars: dict[str, t.Any]) -> dict[str, t.Any]:
        # Ansible starts local modules in the playbook's folder. For our playbooks that is inside the collection.
        if Path(self._loader.get_basedir()).resolve() == _OWN_PLAYBOOKS:
            self._loader.set_basedir(os.getcwd())
        # An inventory host that stands for a cluster should find the libraries that were installed beside Ansible.
        if (
            "ansible_python_interpreter" in task_vars
            or C.config.get_config_value_and_origin("INTERPRETER_PYTHON")[1] != "default"
        ):
            return task_vars
        return {**task_vars, "ansible_python_interpreter": sys.executable}

    def _prepare_local_arguments(
        self, arguments: dict[str, t.Any], task_vars: dict[str, t.Any], stack: ExitStack, *, wrap_async: bool
    ) -> None:
        if "kubeconfig" in arguments:
            arguments["kubeconfig"] = locate_kubeconfig(
                arguments["kubeconfig"], self._loader, self._task.get_search_path()
            )
        if "plan" in arguments and "progress_file" not in arguments and not (wrap_async or self._task.no_log):
            host = task_vars["inventory_hostname"]
            arguments["progress_file"] = stack.enter_context(
                followed_file(lambda line: Display().display(f"[{host}] {line}"))
            )
