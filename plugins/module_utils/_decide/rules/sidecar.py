# SPDX-License-Identifier: GPL-3.0-or-later
"""The work is over, and only sidecars keep the pods running."""

from __future__ import annotations

from ..._objects.containers import main_containers
from ..._objects.times import NEVER
from ..._objects.types import Pod
from ..groups import Group
from ..verdicts import RuleContext
from .rule import Finding, Rule, of_every_pod, passed


def _find(group: Group, context: RuleContext) -> Finding | None:
    return of_every_pod(_held_pod, group, context) if context.policy.sidecar_ttl != NEVER else None


def _held_pod(pod: Pod, context: RuleContext) -> Finding | None:
    policy = context.policy
    main = main_containers(pod, policy.main_containers)
    ends = [container.ended for container in main if container.ended]
    sidecars = [container.name for container in pod.containers if not container.ended]
    if not (main and sidecars and len(ends) == len(main)):
        return None
    option, limit = "sidecar_ttl", policy.sidecar_ttl
    # The sidecar may be there to hand the result over.
    if pod.satisfies("unread_when", policy.unread_when) and policy.unread_ttl > limit:
        option, limit = "unread_ttl", policy.unread_ttl
    event = f"Only {', '.join(sidecars)} keeps {pod} running. Its work ended"
    return passed(event, context.since(max(ends)), option, limit)


SIDECAR = Rule("sidecar", _find, takes_ended_work=True, yields_to_owners=True)
