# SPDX-License-Identifier: GPL-3.0-or-later
"""The last check before a write."""

from __future__ import annotations

from collections.abc import Sequence

from .._decide.grouping import label_id
from .._decide.verdicts import Reason
from .._objects.store import Store
from .._objects.types import Obj, Workload
from .._options.scan import ScanOptions
from .review import GroupDeletion


class Arrivals:
    """Unfinished pods that have appeared since a review."""

    def __init__(self, pods: Sequence[Obj], settings: ScanOptions) -> None:
        self._store = Store(0, pods)
        self._by_group = {label_id(pod, settings): pod for pod in pods}
        self._by_owner: dict[str | None, list[Obj]] = {}
        for pod in pods:
            for owner in pod.owners:
                self._by_owner.setdefault(owner.uid, []).append(pod)

    def objection_to(self, errand: GroupDeletion) -> Reason | None:
        if not self._store.objects:
            return None
        # A Job that this run has suspended may have started one last pod, which its controller removes.
        replacements = {pod for uid in errand.uids if errand.begun for pod in self._by_owner.get(uid, ())}
        namesakes = (self._store.by_ref.get(entry.ref) for entry in errand.planned.entries)
        for pod in (self._by_group.get(errand.planned.id), *namesakes):
            if pod and pod not in replacements:
                return Reason("new_pod", f"{pod} has joined the group since the scan")
        for _entry, obj in errand.to_delete():
            if not isinstance(obj, Workload) and (user := self._store.user_of(obj, replacements)):
                return Reason("in_use", str(user))
        return None
