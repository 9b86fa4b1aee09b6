# SPDX-License-Identifier: GPL-3.0-or-later
"""Stops a host before its delete if it could not write its reports afterwards, because another host has their name."""

from __future__ import annotations

from ansible.plugins.action import ActionBase

from ..module_utils._objects.types import Json
from ..plugin_utils._role.play import Play


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: str | None = None, task_vars: Json | None = None) -> Json:
        play = Play(task_vars or {})
        result: Json = {**super().run(tmp, task_vars), "changed": False}
        return {**result, "failed": True, "msg": clash} if (clash := play.name_clash(play.own)) else result
