# SPDX-License-Identifier: GPL-3.0-or-later
"""The live view: a store that is listed once and then follows the cluster, by watches or else by lists.

It knows nothing of deleting. Whoever holds it hears of changes through the store, and asks `is_current` before acting.
"""

from __future__ import annotations

import math
import resource
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial

from ..._objects.kinds import POD
from ..._objects.store import UnlistedKind
from ..._objects.types import EVERYWHERE, Obj
from ..snapshot.fetching import Listing
from ..snapshot.loader import SnapshotLoader
from ..transport.watching import WATCH_SECONDS
from .event_loop import EventLoop
from .feed import Feed, Mode
from .mirror import Mirror

MAX_WATCHES = 400  # Each takes a thread and a connection.
_POLL_INTERVAL = 1.0
_FUTILE_ROUNDS = 5

Awaited = Callable[[], Iterable[UnlistedKind]]  # gives the kinds and namespaces in which a change is expected


def first_to_watch(keys: Iterable[UnlistedKind], watches: int) -> list[UnlistedKind]:
    """Return the feeds that get one of so many watches. Pods come first, since most new uses are theirs."""
    return sorted(keys, key=lambda key: key.kind != POD)[:watches]


class LiveView:
    """Holds the feeds, and lists those that are broken or not watched."""

    def __init__(
        self,
        loader: SnapshotLoader,
        loop: EventLoop,
        namespaces: Collection[str] | None,
        scope: Collection[str] | None,
        watch_seconds: int = WATCH_SECONDS,
    ) -> None:
        """Follow the groups in `namespaces`, and what may use them anywhere in `scope`. None means every namespace.

        `is_current` keeps to the window only with the default `watch_seconds`.
        """
        self._loader, self._loop = loader, loop
        started = loop.now()
        self.store, listings = loop.call(partial(loader.load, namespaces, scope))
        self._clock_offset = self.store.now - started
        self._feeds: dict[UnlistedKind, Feed] = {}
        self._trusted_until = 0.0  # by every feed, as last worked out
        self._polls = False  # whether any was polled then
        self._awaiting_echo: set[Feed] = set()
        self._listing = self._closed = False
        self._futile_rounds: int | None = None  # of lists, since someone was first told that the view is not current
        self._listed_at, self._list_seconds = started, loop.now() - started
        for listing in listings:
            mirror = Mirror(self.store.part_with(listing.scope.resource.kind), listing)
            self._feeds[listing.scope.key] = Feed(loader, loop, listing, mirror, self._on_doubt, watch_seconds)
        self._followed: Collection[Feed] = self._feeds.values()  # all but those that are paused
        open_files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        self._may_watch = self._share_out(min(MAX_WATCHES, open_files // 2) if open_files > 0 else MAX_WATCHES)
        for listing in listings:
            self._feeds[listing.scope.key].listed(listing, started, may_watch=listing.scope.key in self._may_watch)

    def _share_out(self, watches: int) -> set[UnlistedKind]:
        """Return the feeds that get one of so many watches."""
        return set(first_to_watch(self._feeds, watches))

    def tick(self) -> float:
        """Bring the store's time up to date. Returns the loop's."""
        now = self._loop.now()
        self.store.now = now + self._clock_offset
        return now

    def is_current(self) -> bool:
        """Whether every change that is older than the window is in the store. If not, it sees to it."""
        now = self.tick()
        # Begin early enough for the next lists to arrive before the last ones run out.
        lead = 1.5 * self._list_seconds + 0.3
        if now + lead * self._polls >= self._trusted_until and not (self._listing and now < self._trusted_until):
            self._trusted_until = min((feed.trusted_until for feed in self._followed), default=math.inf)
            polled = [feed for feed in self._followed if feed.mode is Mode.POLLING]
            self._polls = bool(polled)
            if any(now + lead >= feed.trusted_until for feed in polled):
                self._list(polled)
        self._awaiting_echo = {feed for feed in self._awaiting_echo if feed.mirror.behind_since is not None}
        is_current = now < self._trusted_until and not any(feed.lags(now) for feed in self._awaiting_echo)
        self._futile_rounds = None if is_current else self._futile_rounds or 0
        return is_current

    def poll(self, awaited: Awaited | None = None, interval: float = _POLL_INTERVAL) -> None:
        """List what is awaited now and then, where it is not watched. None means everything."""
        now = self._loop.now()
        if not self._listing and now >= self._listed_at + max(interval, 3 * self._list_seconds):
            self._listed_at, feeds = now, self._feeds_of(awaited) if awaited else self._followed
            self._list([feed for feed in feeds if feed.mode in (Mode.POLLING, Mode.PAUSED)])

    def learn(self, judged: Obj, present: Obj | None) -> None:
        """Put the reply to a write into the store, and expect the watch to confirm it."""
        if judged.uid and (feed := self._feed_of(UnlistedKind(judged.home, judged.kind))):
            feed.learn(judged, present)
            if feed.mode is Mode.WATCHING:
                self._awaiting_echo.add(feed)

    def close(self) -> None:
        """Stop following the cluster. The store remains usable, and open watches run out by themselves."""
        self._closed = True
        for feed in self._feeds.values():
            feed.close()

    def _feed_of(self, key: UnlistedKind) -> Feed | None:
        return self._feeds.get(key) or self._feeds.get(key._replace(namespace=EVERYWHERE))

    def _feeds_of(self, awaited: Awaited) -> Iterable[Feed]:
        return dict.fromkeys(filter(None, map(self._feed_of, awaited())))

    def _on_doubt(self) -> None:
        self._trusted_until = 0.0
        self._list([])

    def _list(self, feeds: Sequence[Feed]) -> None:
        """List these feeds again, with all that are broken.

        One round runs at a time, so that no feed can keep another waiting.
        """
        if self._listing or self._closed:
            return
        if feeds := [*feeds, *(feed for feed in self._followed if feed.mode is Mode.BROKEN)]:
            self._listing = True
            scopes = [feed.scope for feed in feeds]
            self._loop.submit(partial(self._loader.reload, scopes), partial(self._listed, self._loop.now()))

    def _listed(self, started: float, listings: list[Listing]) -> None:
        if self._closed:
            return
        now = self._loop.now()
        self._listing, self._list_seconds = False, now - started
        for listing in listings:
            feed = self._feeds[key := listing.scope.key]
            self.store.part_with(key.kind).set_unlisted(key, listing.unlisted)
            if not listing.unlisted:
                feed.mirror.replace(listing, now)
            feed.listed(listing, started, may_watch=key in self._may_watch)
        if self._futile_rounds is not None:
            self._futile_rounds += 1
            # Of many unsteady watches, one is always in doubt. A round of lists makes all current at once.
            if self._futile_rounds == _FUTILE_ROUNDS:
                for feed in self._followed:
                    if feed.mode is not Mode.UNLISTED:
                        feed.drop_watch()
        self._on_doubt()
