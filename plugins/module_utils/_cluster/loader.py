# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads what a scan's options need: decides what to list, where and in which order, and what a refusal means."""

from __future__ import annotations

import typing as t
from collections.abc import Collection, Iterable, Iterator, Sequence

from .._errors import OrphansError
from .._objects.kinds import BUILT_IN, CASCADE_KINDS, JOB, NAMESPACE, POD, Kind, Resource
from .._objects.parsing import Parser
from .._objects.references import REFERRER_KINDS
from .._objects.store import EVERYWHERE, Store
from .._objects.types import Json, Obj, Ref
from .._options.scan import ScanOptions
from .client import ApiError
from .cluster import Cluster
from .listing import METADATA, Lister, Scope, TooManyPagesError, path_of
from .watching import Event, Signal, watch

# With more namespaces than this, one list over the whole cluster is tried first.
_MANY_NAMESPACES = 20


class Listing(t.NamedTuple):
    scope: Scope
    objects: Sequence[Obj] = ()
    version: str = ""
    unlisted: str | None = None  # why there is no list


def store_of(now: float, listings: Sequence[Listing]) -> Store:
    unlisted = {listing.scope.key: listing.unlisted for listing in listings if listing.unlisted}
    return Store(now, (obj for listing in listings for obj in listing.objects), unlisted)


class SnapshotLoader:
    """Its methods block, and are safe to call from any thread."""

    def __init__(self, cluster: Cluster, options: ScanOptions) -> None:
        self._cluster = cluster
        self.lister = Lister(cluster.client, options.page_size, options.max_pages)
        self._members = (JOB, *options.kinds, *CASCADE_KINDS)
        self._custom_users = {reference.kind for reference in options.references}
        self._undiscovered: dict[Kind, str] = {}
        self.resources: dict[Kind, Resource] = {}
        for kind in dict.fromkeys((POD, *self._members, *options.usage_checks, *sorted(self._custom_users))):
            try:
                if resource := cluster.discovery.resource(kind):
                    self.resources[kind] = resource
            except OrphansError as error:
                if kind in self._members:
                    raise
                self._undiscovered[kind] = str(error)
        self.parsers = {kind: options.parser(resource) for kind, resource in self.resources.items()}
        self.parsers[NAMESPACE] = Parser(BUILT_IN[NAMESPACE])

    def snapshot(self, namespaces: Collection[str] | None, *, must_exist: bool = False) -> Store:
        return store_of(*self.load(namespaces, must_exist=must_exist))

    def load(self, namespaces: Collection[str] | None, *, must_exist: bool = False) -> tuple[float, list[Listing]]:
        """The server's time when the listing began, and the lists. None means every namespace."""
        listings = self._list([BUILT_IN[NAMESPACE]], namespaces)
        # The server answers a list in a misspelt namespace with an empty list.
        seen = {obj.name for listing in listings for obj in listing.objects}
        missing = set(namespaces or ()) - seen - {listing.scope.namespace for listing in listings if listing.unlisted}
        if must_exist and missing:
            raise OrphansError(f"namespaces: the cluster has no namespace {min(missing)}.")
        now = self._cluster.client.now
        listings += self._list([resource for kind, resource in self.resources.items() if kind != POD], namespaces)
        # Pods come last, so that no companion is seen without a pod that existed when it was listed.
        listings += self._list([BUILT_IN[POD]], namespaces)
        return now, listings + self.reload([Scope(Resource(kind, "", ""), EVERYWHERE) for kind in self._undiscovered])

    def reload(self, scopes: Sequence[Scope]) -> list[Listing]:
        def fetch(scope: Scope) -> Listing:
            try:
                return self._fetch(scope)
            except (ApiError, TooManyPagesError) as error:
                return self._do_without(scope, error)

        return self._cluster.each(fetch, scopes)

    def watch(self, scope: Scope, version: str) -> Iterator[Signal | Event]:
        return watch(self._cluster.client, scope, self.parsers[scope.resource.kind], version)

    def read(self, ref: Ref) -> Obj | None:
        """The object that has this name right now. A list of one needs no permission beyond list."""
        found = self._fetch(Scope(self.resources[ref.kind], ref.namespace), f"metadata.name={ref.name}").objects
        return found[0] if found else None

    def _list(self, resources: Iterable[Resource], namespaces: Collection[str] | None) -> list[Listing]:
        def fetch(scope: Scope) -> Listing | list[Scope]:
            """Or else the scopes to try in its place."""
            try:
                return self._fetch(scope)
            except (ApiError, TooManyPagesError) as error:
                too_wide = isinstance(error, TooManyPagesError) or error.status == 403
                if too_wide and namespaces and scope.namespace == EVERYWHERE:
                    return [Scope(scope.resource, namespace) for namespace in namespaces]
                return self._do_without(scope, error)

        listings: list[Listing] = []
        scopes = [scope for resource in resources for scope in self._scopes(resource, namespaces)]
        while scopes:
            answers = self._cluster.each(fetch, scopes)
            listings += (answer for answer in answers if isinstance(answer, Listing))
            scopes = [scope for answer in answers if isinstance(answer, list) for scope in answer]
        return listings

    def _scopes(self, resource: Resource, namespaces: Collection[str] | None) -> list[Scope]:
        kind = resource.kind
        crosses = kind in self._custom_users or (kind in REFERRER_KINDS and REFERRER_KINDS[kind].crosses_namespaces)
        if namespaces is None or crosses:
            return [Scope(resource, EVERYWHERE)]
        if len(namespaces) > _MANY_NAMESPACES:
            return [Scope(resource, EVERYWHERE, frozenset(namespaces) if resource.namespaced else None)]
        return [Scope(resource, namespace) for namespace in namespaces]

    def _do_without(self, scope: Scope, error: OrphansError) -> Listing:
        """Raises the error, unless the protections can make up for the missing list."""
        kind, forbidden = scope.resource.kind, isinstance(error, ApiError) and error.status == 403
        if kind == POD or (kind in (NAMESPACE, *self._members) and not forbidden):
            raise error
        return Listing(scope, unlisted="forbidden" if forbidden else str(error))

    def _fetch(self, scope: Scope, fields: str | None = None) -> Listing:
        if cause := self._undiscovered.get(scope.resource.kind):
            return Listing(scope, unlisted=cause)
        parser = self.parsers[scope.resource.kind]
        if scope.is_one_namespace_object:
            try:
                obj = parser(
                    self._cluster.client.request("GET", path_of(scope.resource, "", scope.namespace), None, METADATA)
                )
            except ApiError as error:
                if error.status != 404:
                    raise
                return Listing(scope)
            return Listing(scope, [obj], obj.resource_version)

        def read(item: Json) -> Obj | None:
            return parser(item) if scope.includes(item) else None

        return Listing(scope, *self.lister.list(scope, read, metadata_only=parser.metadata_only, fields=fields))
