# SPDX-License-Identifier: GPL-3.0-or-later
"""Everything that one look at the cluster saw, and what it was not allowed to see."""

from __future__ import annotations

import typing as t
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from .kinds import NAMESPACE, VOLUME_CLAIM, Kind
from .references import ordinal_pattern
from .types import DeviceClaim, Obj, Ref, Service

EVERYWHERE = "*"


class UnlistedKind(t.NamedTuple):
    """A kind that could not be listed in a namespace, or EVERYWHERE."""

    namespace: str
    kind: Kind


@dataclass(frozen=True)
class Store:
    now: float
    objects: Sequence[Obj]
    unlisted: Mapping[UnlistedKind, str] = field(default_factory=dict)  # to the reason

    def is_unlisted(self, kind: Kind, namespace: str) -> bool:
        return bool(self.unlisted) and ((namespace, kind) in self.unlisted or (EVERYWHERE, kind) in self.unlisted)

    @cached_property
    def by_uid(self) -> dict[str | None, Obj]:
        return {obj.uid: obj for obj in self.objects}

    @cached_property
    def by_ref(self) -> dict[Ref, Obj]:
        return {obj.ref: obj for obj in self.objects}

    @cached_property
    def namespaces(self) -> dict[str, Obj]:
        return {obj.name: obj for obj in self.objects if obj.kind == NAMESPACE}

    def user_of(self, obj: Obj, ignoring: Container[Obj]) -> Obj | None:
        """Something that refers to the object, or that it serves."""
        return next((user for user in self.users_of(obj) if user is not obj and user not in ignoring), None)

    def users_of(self, obj: Obj) -> Iterator[Obj]:
        yield from self._users_by_target.get(obj.ref, ())
        if obj.kind == VOLUME_CLAIM:
            yield from self._users_by_target.get(Ref(obj.kind, obj.namespace, ordinal_pattern(obj.name)), ())
        elif isinstance(obj, DeviceClaim):
            holders = (self.by_uid.get(reservation.uid) for reservation in obj.reservations)
            yield from (holder for holder in holders if holder and holder.is_user)
        elif isinstance(obj, Service) and obj.selector:
            wanted = obj.selector.items()
            # Starting from the rarest label keeps many Services against many pods linear.
            rarest = min((self._users_by_label.get((obj.namespace, *label), ()) for label in wanted), key=len)
            yield from (user for user in rarest if user.pod_labels and wanted <= user.pod_labels.items())

    @cached_property
    def _users(self) -> list[Obj]:
        return sorted((obj for obj in self.objects if obj.is_user), key=lambda obj: obj.ref)

    @cached_property
    def _users_by_target(self) -> Mapping[Ref, Sequence[Obj]]:
        index = defaultdict(list)
        for user in self._users:
            for target in user.uses:
                index[target].append(user)
        return index

    @cached_property
    def _users_by_label(self) -> Mapping[tuple[str, str, str], Sequence[Obj]]:
        index = defaultdict(list)
        for user in self._users:
            for key, value in (user.pod_labels or {}).items():
                index[user.namespace, key, value].append(user)
        return index
