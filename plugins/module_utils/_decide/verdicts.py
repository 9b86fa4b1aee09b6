# SPDX-License-Identifier: GPL-3.0-or-later
"""What rules and protections are given, and how they answer."""

from __future__ import annotations

import typing as t
from dataclasses import dataclass, field

from .._objects.store import Store
from .._objects.types import Obj
from .._options.scan import ScanOptions
from .groups import Group


class Reason(t.NamedTuple):
    reason: str
    detail: str


@dataclass
class RuleContext:
    """What rules and protections may consult, and where they leave warnings."""

    store: Store
    options: ScanOptions
    warnings: set[str] = field(default_factory=set)

    def since(self, moment: float) -> float:
        return self.store.now - moment

    def some_warnings(self, limit: int = 10) -> list[str]:
        hidden = len(self.warnings) - limit
        return sorted(self.warnings)[:limit] + ([f"There are {hidden} more warnings like these."] if hidden > 0 else [])


@dataclass(slots=True)
class Verdict:
    """What becomes of a group and of each of its members."""

    group: Group
    state: str
    why: Reason
    going: set[Obj] = field(default_factory=set)  # to be deleted
    releasing: bool = False
    exceptions: dict[Obj, Reason] = field(default_factory=dict)  # members whose reason is not the group's
