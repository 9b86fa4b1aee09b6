# SPDX-License-Identifier: GPL-3.0-or-later
"""A live view that follows a few namespaces at a time, if the lists of all would need too many watches.

That is the case for an account with RoleBindings in many namespaces, which cannot share one list between them.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Iterable

from ..._objects.store import UnlistedKind
from ..._objects.types import EVERYWHERE
from ..snapshot.fetching import Listing
from .feed import Feed, Mode, list_window
from .view import Awaited, LiveView, first_to_watch

# Of the watches, half are for what all batches need, a quarter for one batch, and the rest for those that run out.
_FOR_ALL, _FOR_A_BATCH = 0.5, 0.25


class BatchedView(LiveView):
    """`is_current` speaks only for writes in the namespaces of `batch`."""

    batch: Collection[str] | None = None  # None if all namespaces are followed at once
    _began_at = -math.inf  # that batch
    _is_listing_crossing = False

    def _share_out(self, watches: int) -> set[UnlistedKind]:
        own = [key for key in self._feeds if key.namespace != EVERYWHERE]
        if len(self._feeds) <= watches or not own:
            return super()._share_out(watches)
        shared = [key for key in self._feeds if key.namespace == EVERYWHERE]
        # These can name what is in another namespace, so every batch needs all of them.
        crossing = [key for key in own if self._loader.crosses_namespaces(key.kind, self.store)]
        if len(shared) + len(crossing) <= watches * _FOR_ALL:
            shared, crossing = shared + crossing, []
        watched, is_shared = first_to_watch(shared, int(watches * _FOR_ALL)), set(shared)
        self._shared = self._followed = [self._feeds[key] for key in shared]
        self._crossing = [self._feeds[key] for key in crossing]
        self._first_look = self._crossing_round = self._list_seconds  # how long those lists took
        self._crossing_until = 0.0
        self._own: defaultdict[str, list[Feed]] = defaultdict(list)
        for key in (key for key in own if key not in is_shared):
            self._own[key.namespace].append(self._feeds[key])
            self._feeds[key].pause()
        self.batch, self._batch_size, self._spare = (), watches * _FOR_A_BATCH, watches - len(watched)
        self._running_out: list[float] = []  # when the watches of earlier batches end
        self._is_held = False
        in_turn = (first_to_watch((feed.scope.key for feed in feeds), self._spare) for feeds in self._own.values())
        return set(watched).union(*in_turn)

    def begin_batch(self, namespaces: Iterable[str]) -> None:
        """Follow as many of these namespaces as fit, from the first on, in place of the last batch."""
        now, batch, feeds = self._loop.now(), set[str](), list[Feed]()
        for namespace in namespaces:
            if batch and len(feeds) + len(self._own[namespace]) > self._batch_size:
                break
            batch.add(namespace)
            feeds += self._own[namespace]
        ends = (feed.pause() for namespace in self.batch or () for feed in self._own[namespace])
        self._running_out = sorted(end for end in (*self._running_out, *ends) if end > now)
        self.batch, self._followed, self._awaiting_echo = batch, self._shared, self._awaiting_echo & set(self._shared)
        self._began_at, self._is_held, self._crossing_until = now, True, 0.0

        def resume() -> None:
            if self.batch is batch and not self._closed:
                for feed in feeds:
                    feed.resume()
                self._followed, self._is_held, self._futile_rounds = [*self._shared, *feeds], False, None
                self._on_doubt()

        excess = min(len(self._running_out) + len(feeds) - self._spare, len(self._running_out))
        self._loop.later(self._running_out[excess - 1] - now if excess > 0 else 0, resume)

    def is_current(self) -> bool:
        return (self.batch is None or (not self._is_held and self._knows_other_namespaces())) and super().is_current()

    def catch_up(self, awaited: Awaited, since: float) -> bool:
        """List what is awaited and not watched, unless that was done since that time and since the batch began.

        Return whether it is still under way.
        """
        if (since := max(since, self._began_at)) == -math.inf:
            return False
        unwatched = (feed for feed in self._feeds_of(awaited) if feed.mode in (Mode.PAUSED, Mode.POLLING))
        if behind := [feed for feed in unwatched if feed.whole_as_of < since]:
            self._list(behind)
        return bool(behind)

    def _listed(self, started: float, listings: list[Listing]) -> None:
        if self._is_listing_crossing:
            self._crossing_round, self._is_listing_crossing = self._loop.now() - started, False
        super()._listed(started, listings)

    def _knows_other_namespaces(self) -> bool:
        """Whether the unwatched lists that every batch needs are recent enough. If not, they are repeated."""
        now = self._loop.now()
        if now >= self._crossing_until:
            paused = [feed for feed in self._crossing if feed.mode is Mode.PAUSED]
            window = list_window(max(self._first_look, self._crossing_round))
            self._crossing_until = min((feed.whole_as_of for feed in paused), default=math.inf) + window
            if now >= self._crossing_until and not self._listing:
                self._is_listing_crossing = True
                self._list(paused)
        return now < self._crossing_until
