# SPDX-License-Identifier: GPL-3.0-or-later
"""Another tool's expiry marker has passed."""

from __future__ import annotations

from ..._objects.markers import expiries
from ..._objects.times import NEVER, roughly
from ..groups import Group
from ..verdicts import RuleContext
from .rule import Finding, Rule


def _find(group: Group, context: RuleContext) -> Finding | None:
    if not context.options.honor_expiry_markers:
        return None
    marks = [(when, mark, workload.name) for workload in group.workloads for when, mark in expiries(workload)]
    if not marks:
        return None
    when, mark, name = max(marks)  # Keeping wins a conflict.
    if not mark.readable:
        context.warnings.add(f"{name} in {group.namespace} has {mark}, so it does not expire.")
    if context.since(when) >= 0:
        return Finding(True, f"{mark} passed {roughly(context.since(when))} ago")
    return Finding(
        False, f"Has {mark}" + (f", which passes in {roughly(-context.since(when))}" if when < NEVER else "")
    )


def _is_still_expired(group: Group, context: RuleContext) -> bool:
    """While a pod or Job is left to carry a marker, its owner can extend it or take it off."""
    if not group.workloads or group.suspended_by_us:
        return True
    finding = _find(group, context)
    return bool(finding and finding.selects)


EXPIRED = Rule("expired", _find, recheck=_is_still_expired, finishes_half_done=False)
