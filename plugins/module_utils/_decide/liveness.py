# SPDX-License-Identifier: GPL-3.0-or-later
"""What makes a group active, whatever any rule would say."""

from __future__ import annotations

from collections.abc import Collection

from .._objects.types import Obj, Pod
from .groups import Group
from .verdicts import Reason, RuleContext


def sign_of_life(group: Group, context: RuleContext) -> Reason | None:
    for job_id in group.job_ids if context.policy.active_ids else ():
        if job_id in (context.policy.active_ids or ()):
            return Reason("active_id", f"Job id {job_id} is among the active ids")
    if group.outsider:
        return Reason("shared_labels", f"{group.outsider} has the group's labels and has not finished")
    for name in anchor_names(group, context):
        # Nothing says which namespace the anchor is in.
        for anchor in context.store.lookup(_pod_name, name):
            place = "" if anchor.namespace == group.namespace else f" in {anchor.namespace}"
            return Reason("anchor", f"Its anchor, {anchor}, exists{place}")
    return None


def _pod_name(obj: Obj) -> Collection[str]:
    return (obj.name,) if isinstance(obj, Pod) else ()


def anchor_names(group: Group, context: RuleContext) -> list[str]:
    key = context.policy.anchor_pod_label
    return sorted({member.labels.get(key, "") for member in group.members} - {""}) if key else []
