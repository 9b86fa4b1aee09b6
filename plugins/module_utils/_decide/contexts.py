# SPDX-License-Identifier: GPL-3.0-or-later
"""All policies over one store: the context of each, and what one may not take from another."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from .._objects.store import Store
from .._objects.types import Obj
from .._options.policy import Policy
from .grouping import Grouping
from .selecting import apply_rules
from .series import Series
from .verdicts import RuleContext


class Contexts:
    def __init__(self, store: Store, policies: Sequence[Policy], grouping: Grouping | None = None) -> None:
        """A scan has grouped already, before a job source could give its policies their ids."""
        self.store, self.policies = store, policies
        self.grouping = grouping or Grouping(store, policies)
        self.warnings: set[str] = set()
        self._by_name = {
            policy.name: RuleContext(
                store,
                policy,
                self.warnings,
                Series(store, self.grouping, policy).among_last,
                partial(self._kept_by_other, policy),
            )
            for policy in policies
        }

    def __getitem__(self, policy: str | None) -> RuleContext:
        """A plan of format 1 has one policy, and does not name it."""
        return self._by_name[policy or self.policies[0].name]

    def some_warnings(self, limit: int = 10) -> list[str]:
        hidden = len(self.warnings) - limit
        return sorted(self.warnings)[:limit] + ([f"There are {hidden} more warnings like these."] if hidden > 0 else [])

    def _kept_by_other(self, asking: Policy, obj: Obj) -> str | None:
        if len(self.policies) == 1 or obj.being_deleted:
            return None
        self.grouping.placing.forget()
        if not (place := self.grouping.placing.place_of(obj)) or (policy := self.policies[place.rank]) is asking:
            return None
        if obj.satisfies("keep_when", policy.keep_when):
            return policy.name
        verdict = (group := self.grouping.group_of(obj)) and apply_rules(group, self[policy.name])
        is_kept = verdict and verdict.state not in ("orphaned", "terminating") and obj not in verdict.going
        return policy.name if is_kept else None
