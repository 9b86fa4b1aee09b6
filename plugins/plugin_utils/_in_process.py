# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs a task inside Ansible's worker. Packing a module, starting Python and encoding a large plan cost seconds."""

from __future__ import annotations

import io
import os
import typing as t
from contextlib import redirect_stderr

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.release import __version__ as ansible_version

from ..module_utils._ansible.invocation import Invocation, Work
from ..module_utils._ansible.stopping import StopWatcher
from ..module_utils._objects.types import Json
from ..module_utils._options.connection import CONNECTION
from ._arguments import plain

_STRINGS_ARE_TEMPLATES = tuple(map(int, ansible_version.split(".")[:2])) < (2, 19)

if _STRINGS_ARE_TEMPLATES:  # Later releases deprecate it.
    from ansible.utils.unsafe_proxy import wrap_var


def run_in_process(
    spec: Json, work: Work, arguments: Json, folder: str, stop: StopWatcher, *, check_mode: bool, diff_mode: bool
) -> Json | None:
    """None leaves the task to the module, which explains in Ansible's own words what we did not refuse ourselves."""
    # The validator copies what it is given, and a plan is large.
    large = {"plan": arguments["plan"]} if isinstance(arguments.get("plan"), dict) else {}
    given = plain({**arguments, **{name: {} for name in large}})
    validation = ArgumentSpecValidator({**CONNECTION, **spec}).validate(given)
    if validation.error_messages:
        return None
    task = Invocation(spec, given, {**validation.validated_parameters, **large}, check_mode, diff_mode, stop)
    previous_folder = os.getcwd()
    os.chdir(folder)
    try:
        # In 2.16 a worker inherits the lock on stderr, so a library's warning in another thread would block for ever.
        with redirect_stderr(io.StringIO()):
            result = task.perform(work)
    finally:
        os.chdir(previous_folder)
    if task.warnings:
        result["warnings"] = task.warnings
    return t.cast(Json, wrap_var(result)) if _STRINGS_ARE_TEMPLATES else result
