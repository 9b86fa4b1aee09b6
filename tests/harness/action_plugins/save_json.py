"""Hands registered results to a test without the cost of running a module."""

import json
from pathlib import Path

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        Path(self._task.args["dest"]).write_text(json.dumps(self._task.args["value"], default=str))
        return {"changed": False}
