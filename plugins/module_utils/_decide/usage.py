# SPDX-License-Identifier: GPL-3.0-or-later
"""The one answer to "is it in use?"."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable

from .._objects.kinds import POD
from .._objects.store import Store
from .._objects.types import Obj, Service, Workload

Yields = Callable[[Obj], bool]


def nobody(_user: Obj) -> bool:
    return False


class Usage:
    """Every user counts, unless `yields` excuses it: a scan excuses what its plan removes, a delete far less."""

    def __init__(self, store: Store, yields: Yields = nobody) -> None:
        self._store = store
        self._yields = yields
        # Many Services may share one selector that matches many pods, so each selector is answered once.
        self._by_selector: dict[Hashable, Obj | None] = {}
        self._excused_for: defaultdict[Obj, list[Hashable]] = defaultdict(list)
        self._asked: defaultdict[Hashable, list[Obj]] = defaultdict(list)

    def user_of(self, obj: Obj, ignoring: Yields = nobody, reused_labels: Collection[str] = ()) -> Obj | None:
        referrers = (user for user in self._store.referrers(obj) if user is not obj and not ignoring(user))
        if (user := self.first(referrers, obj)) or not isinstance(obj, Service) or not obj.selector:
            return user
        if [owner.kind for owner in obj.owners] == [POD] and not obj.selector.keys().isdisjoint(reused_labels):
            return None  # The later jobs that it selects have Services of their own.
        selector = (obj.namespace, frozenset(obj.selector.items()))
        user = self._by_selector.get(selector)
        outdated = user and (self._store.by_uid.get(user.uid) is not user or self._yields(user))
        if outdated or selector not in self._by_selector:
            user = self._by_selector[selector] = self.first(self._store.selected(obj.namespace, obj.selector), selector)
        if not user:
            self._asked[selector].append(obj)
        elif ignoring(user):
            selected = self._store.selected(obj.namespace, obj.selector)
            return self.first((user for user in selected if not ignoring(user)), obj)
        return user

    def is_at_work(self, workload: Workload) -> bool:
        return not (workload.finished or workload.being_deleted) and self.first([workload], workload) is not None

    def first(self, users: Iterable[Obj], question: Hashable) -> Obj | None:
        """That does not yield. `retract` brings the question up again."""
        for user in users:
            if not self._yields(user):
                return user
            self._excused_for[user].append(question)
        return None

    def retract(self, user: Obj) -> list[Obj]:
        """Take note that a user no longer yields. Returns what was found unused because it did."""
        affected = []
        for question in self._excused_for.pop(user, ()):
            if isinstance(question, Obj):
                affected.append(question)
            elif not self._by_selector[question]:
                self._by_selector[question] = user
                affected += self._asked.pop(question, ())
        return affected
