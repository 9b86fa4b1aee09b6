# SPDX-License-Identifier: GPL-3.0-or-later
"""The role's output in one step. It never uses the host's connection, so the files are on the controller."""

from __future__ import annotations

from ansible import constants as C
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils._objects.types import Json
from ..plugin_utils._role.play import Play
from ..plugin_utils._role.publishing import publish


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: str | None = None, task_vars: Json | None = None) -> Json:
        task_vars = task_vars or {}
        # Reports are output, not state: they are written in check mode too, and are no change.
        result: Json = {**super().run(tmp, task_vars), "changed": False}
        play = Play(task_vars, is_in_step=str(self._task.play.strategy).endswith("linear"))
        found = publish(play, check_mode=bool(self._task.check_mode))
        if found.pop("has_commands") and self._may_print():
            # A callback would escape the quotes in a remedy, or fold its line.
            heading = f"[{play.own.host}]\n" if play.is_fleet else ""
            Display().display(f"\n{heading}{found['table']}")
            found["table"] = ""
        return {**result, **found}

    def _may_print(self) -> bool:
        """Output that a program reads as JSON must stay JSON."""
        return not self._task.no_log and "json" not in str(C.config.get_config_value("DEFAULT_STDOUT_CALLBACK"))
