# SPDX-License-Identifier: GPL-3.0-or-later
"""The pod that anchors the group is gone, or its heartbeat has stopped."""

from __future__ import annotations

from ..._objects.times import NEVER, parse_time
from ..._objects.types import Obj
from ..groups import Group
from ..liveness import anchor_names
from ..verdicts import RuleContext
from .rule import Finding, Rule, passed


def _find(group: Group, context: RuleContext) -> Finding | None:
    limit = context.options.abandoned_ttl
    if limit == NEVER:
        return None
    # A group whose anchor exists never reaches the rules.
    if anchors := anchor_names(group, context):
        event = f"Pod {anchors[0]} is gone; newest object created"
        return passed(event, context.since(group.newest_created), "abandoned_ttl", limit)
    beats = [_heartbeat(pod, context) for pod in group.pods]
    if beats and all(beats):
        return passed("Last heartbeat", context.since(max(filter(None, beats))), "abandoned_ttl", limit)
    return None


def _heartbeat(obj: Obj, context: RuleContext) -> float | None:
    text = obj.annotations.get(context.options.heartbeat_annotation or "", "").strip()
    try:
        if not text.isdigit():
            return parse_time(text)
        # Ten digits are seconds and thirteen are milliseconds. Anything else is not a time of this century.
        return {10: int(text), 13: int(text) / 1000}.get(len(text))
    except ValueError:
        return None


ABANDONED = Rule("abandoned", _find)
