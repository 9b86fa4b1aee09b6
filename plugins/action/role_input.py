# SPDX-License-Identifier: GPL-3.0-or-later
"""The role's first task. It is an action so that a slip gets one plain line, and can get a warning."""

from __future__ import annotations

from functools import partial

from ansible import context
from ansible.plugins.action import ActionBase
from ansible.utils.vars import load_extra_vars

from ..module_utils._errors import OrphansError, shown
from ..module_utils._objects.types import Json
from ..plugin_utils._action import is_own_playbook
from ..plugin_utils._arguments import plain
from ..plugin_utils._plan_file import locate_plan_file
from ..plugin_utils._role.checking import check_input, names_set
from ..plugin_utils._role.strays import check_command_line, check_names
from ..plugin_utils._role.variables import PREFIX


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: str | None = None, task_vars: Json | None = None) -> Json:
        task_vars = task_vars or {}
        result: Json = {**super().run(tmp, task_vars), "changed": False}
        try:
            return {**result, **self._check(task_vars)}
        except OrphansError as error:
            return {**result, "failed": True, "msg": str(error)}

    def _check(self, task_vars: Json) -> Json:
        named = task_vars[f"__{PREFIX}variables"]
        given = {name.removeprefix(PREFIX): value for name, value in plain(self._templar.template(named)).items()}
        host, extra = task_vars["inventory_hostname"], None
        if is_own_playbook(self._loader):
            extra = load_extra_vars(self._loader).keys()
            if host not in self._task.args.get("hosts", [host]):
                pattern = plain(self._templar.template(task_vars[f"{PREFIX}hosts"]))
                raise OrphansError(f"{PREFIX}hosts: {shown(pattern)} matches no host, or was not given with -e.")
        check_command_line(context.CLIARGS.get("extra_vars") or ())
        warnings = list(check_names(task_vars, names_set(given), extra))
        locate = partial(locate_plan_file, loader=self._loader, search_path=self._task.get_search_path())
        found = check_input(self._task.args["entry_point"], given, host, locate)
        if extra is not None and self._task.args["entry_point"] != "report" and not found["deletes"]:
            warnings.append(f"{PREFIX}mode is report, so nothing is deleted.")
        if found["deletes"] and f"{PREFIX}result" in load_extra_vars(self._loader):
            raise OrphansError(f"{PREFIX}result: as an extra variable it would hide the delete's result. Leave it out.")
        # The hosts that are in one call of the role share this task.
        return {**found, "call": self._task._uuid, "warnings": [*warnings, *found["warnings"]]}
