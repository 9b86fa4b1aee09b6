# SPDX-License-Identifier: GPL-3.0-or-later
"""When one list over the cluster stands for those of several namespaces: the most objects that it may then have."""

from __future__ import annotations

import math
from collections.abc import Collection

from .._objects.kinds import BUILT_IN, POD
from .._objects.types import EVERYWHERE
from .client import Client
from .listing import Scope
from .watching import MAX_WATCHES, may_watch

_PER_NAMESPACE = 250
_LARGE_KINDS = 8  # A cluster has many objects of only so many kinds.


def most_to_list(namespaces: Collection[str] | None) -> float:
    return _PER_NAMESPACE * len(namespaces) if namespaces and len(namespaces) > 1 else 0


def most_to_watch(client: Client, namespaces: Collection[str] | None, kinds: int) -> float:
    """Either way could leave a kind without its watch, which would widen the window."""
    if not (namespaces and most_to_list(namespaces)):
        return 0
    if len(namespaces) * _LARGE_KINDS > MAX_WATCHES:
        return math.inf
    everywhere, in_one = (Scope(BUILT_IN[POD], place) for place in (EVERYWHERE, min(namespaces)))
    if len(namespaces) * kinds <= MAX_WATCHES and not may_watch(client, everywhere) and may_watch(client, in_one):
        return 0
    return most_to_list(namespaces)
