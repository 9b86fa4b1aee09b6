# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs a task as an ordinary Ansible module."""

from __future__ import annotations

from ansible.module_utils.basic import AnsibleModule, missing_required_lib

from .._objects.types import Json
from .._options.connection import CONNECTION
from .invocation import Invocation, Work, missing_library
from .masking import CredentialMasker


class _DiscreetModule(AnsibleModule):
    """The constructor already logs and may fail, so only these private hooks come early enough."""

    def _load_params(self) -> None:
        super()._load_params()
        self.given = {name: value for name, value in self.params.items() if not name.startswith("_ansible_")}

    def _log_invocation(self) -> None:
        self.log(f"Invoked with {', '.join(sorted(self.given))}")

    def _return_formatted(self, kwargs: Json) -> None:
        if "msg" in kwargs:
            kwargs["msg"] = CredentialMasker(self.given).mask(kwargs["msg"])
        self.no_log_values.clear()
        super()._return_formatted({**kwargs, "invocation": {}})


def run_module(spec: Json, work: Work) -> None:
    module = _DiscreetModule(argument_spec={**CONNECTION, **spec}, supports_check_mode=True)
    if library := missing_library():
        module.fail_json(msg=missing_required_lib(library))
    task = Invocation(spec, module.given, module.params, module.check_mode, module._diff)
    result = task.perform(work)
    for warning in task.warnings:
        module.warn(warning)
    if result.get("failed"):
        module.fail_json(**result)
    module.exit_json(**result)
