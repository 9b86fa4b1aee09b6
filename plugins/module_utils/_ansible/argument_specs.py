# SPDX-License-Identifier: GPL-3.0-or-later
"""The modules' argument specs, derived from the declared options."""

from __future__ import annotations

from .._decide.rules.registry import RULES
from .._job_sources.registry import JOB_SOURCE_OPTION
from .._objects.types import Json
from .._options.declaration import FLAG, argument_spec
from .._options.delete import DeleteOptions
from .._options.scan import ScanOptions

SCAN: Json = {
    **argument_spec(ScanOptions),
    # These two steer the task, and do not travel in the plan.
    "job_source": JOB_SOURCE_OPTION,
    "set_fact": {**FLAG, "default": True},
}
SCAN["skip_rules"] = {**SCAN["skip_rules"], "choices": list(RULES)}

DELETE: Json = {"plan": {"type": "dict", "required": True}, **argument_spec(DeleteOptions)}
