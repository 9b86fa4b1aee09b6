# SPDX-License-Identifier: GPL-3.0-or-later
"""Takes snapshots: decides what to list, where and in which order, and what a refusal means."""

from __future__ import annotations

import typing as t
from collections.abc import Collection, Sequence

from .._errors import OrphansError
from .._objects.kinds import BUILT_IN, CASCADE_KINDS, JOB, NAMESPACE, POD, Kind, Resource
from .._objects.parsing import Parser
from .._objects.references import REFERRER_KINDS
from .._objects.store import EVERYWHERE, Store, UnlistedKind
from .._objects.types import Json, Obj, Ref
from .._options.scan import ScanOptions
from .client import ApiError
from .cluster import Cluster
from .listing import METADATA, Lister, TooManyPagesError, path_of

# With more namespaces than this, one list over the whole cluster is tried first.
_MANY_NAMESPACES = 20
_UNFINISHED = "status.phase!=Succeeded,status.phase!=Failed"


class _Listing(t.NamedTuple):
    resource: Resource
    namespace: str
    fields: str | None = None


class SnapshotLoader:
    def __init__(self, cluster: Cluster, options: ScanOptions) -> None:
        self._cluster = cluster
        self._options = options
        self.lister = Lister(cluster.client, options.page_size, options.max_pages)
        self._members = (JOB, *options.kinds, *CASCADE_KINDS)
        self._custom_users = {reference.kind for reference in options.references}
        self._undiscovered: dict[UnlistedKind, str] = {}
        self._not_cluster_wide: set[Kind] = set()
        self.resources: dict[Kind, Resource] = {}
        for kind in dict.fromkeys((POD, *self._members, *options.usage_checks, *sorted(self._custom_users))):
            try:
                if resource := cluster.discovery.resource(kind):
                    self.resources[kind] = resource
            except OrphansError as error:
                if kind in self._members:
                    raise
                self._undiscovered[UnlistedKind(EVERYWHERE, kind)] = str(error)

    def snapshot(self, namespaces: Collection[str] | None, *, must_exist: bool = False) -> Store:
        """None means every namespace that the settings cover."""
        unlisted = dict(self._undiscovered)
        objects = self._namespaces(namespaces, unlisted)
        # The server answers a list in a misspelt namespace with an empty list.
        missing = set(namespaces or ()) - {obj.name for obj in objects} - {gap.namespace for gap in unlisted}
        if must_exist and missing:
            raise OrphansError(f"namespaces: the cluster has no namespace {min(missing)}.")
        now = self._cluster.client.now
        others = [resource for kind, resource in self.resources.items() if kind != POD]
        objects += self._list(others, namespaces, unlisted)
        # Pods come last, so that no companion is seen without a pod that existed when it was listed.
        objects += self.pods(namespaces)
        return Store(now, objects, unlisted)

    def pods(self, namespaces: Collection[str] | None, *, only_unfinished: bool = False) -> list[Obj]:
        return self._list([BUILT_IN[POD]], namespaces, {}, _UNFINISHED if only_unfinished else None)

    def read(self, ref: Ref) -> Obj | None:
        """The object that has this name right now. A list of one needs no permission beyond list."""
        found = self._fetch(_Listing(self.resources[ref.kind], ref.namespace, f"metadata.name={ref.name}"), None)
        return found[0] if found else None

    def _namespaces(self, names: Collection[str] | None, unlisted: dict[UnlistedKind, str]) -> list[Obj]:
        resource = BUILT_IN[NAMESPACE]
        read = Parser(resource)

        def fetch(name: str) -> list[Obj]:
            try:
                if name == EVERYWHERE:
                    return self.lister.list(resource, name, read, metadata_only=True)
                return [read(self._cluster.client.request("GET", path_of(resource, "", name), accept=METADATA))]
            except ApiError as error:
                if error.status not in (403, 404):
                    raise
                if error.status == 403 and (names is None or name != EVERYWHERE):
                    unlisted[UnlistedKind(name, NAMESPACE)] = "forbidden"
                return []

        everything = fetch(EVERYWHERE) if names is None or len(names) > _MANY_NAMESPACES else []
        return everything or [obj for found in self._cluster.each(fetch, names or ()) for obj in found]

    def _list(
        self,
        resources: Sequence[Resource],
        namespaces: Collection[str] | None,
        unlisted: dict[UnlistedKind, str],
        fields: str | None = None,
    ) -> list[Obj]:
        objects: list[Obj] = []

        def fetch(listing: _Listing) -> list[_Listing]:
            """Returns the listings to try in its place."""
            kind = listing.resource.kind
            try:
                objects.extend(self._fetch(listing, namespaces))
            except (ApiError, TooManyPagesError) as error:
                forbidden = isinstance(error, ApiError) and error.status == 403
                if (
                    listing.namespace == EVERYWHERE
                    and namespaces
                    and (forbidden or isinstance(error, TooManyPagesError))
                ):
                    self._not_cluster_wide.add(kind)
                    return [listing._replace(namespace=namespace) for namespace in namespaces]
                if kind == POD or (kind in self._members and not forbidden):
                    raise
                unlisted[UnlistedKind(listing.namespace, kind)] = "forbidden" if forbidden else str(error)
            return []

        listings = [
            _Listing(resource, namespace, fields)
            for resource in resources
            for namespace in self._where_to_list(resource.kind, namespaces)
        ]
        while listings:
            listings = [retry for retries in self._cluster.each(fetch, listings) for retry in retries]
        return objects

    def _where_to_list(self, kind: Kind, namespaces: Collection[str] | None) -> Collection[str]:
        if namespaces is None:
            return (EVERYWHERE,)
        wide = len(namespaces) > _MANY_NAMESPACES or self._crosses_namespaces(kind)
        return (EVERYWHERE,) if wide and kind not in self._not_cluster_wide else namespaces

    def _crosses_namespaces(self, kind: Kind) -> bool:
        return kind in self._custom_users or (kind in REFERRER_KINDS and REFERRER_KINDS[kind].crosses_namespaces)

    def _fetch(self, listing: _Listing, namespaces: Collection[str] | None) -> list[Obj]:
        reader = self._options.parser(listing.resource)
        wanted = None if namespaces is None or self._crosses_namespaces(listing.resource.kind) else set(namespaces)

        def read(item: Json) -> Obj | None:
            return reader(item) if wanted is None or item["metadata"]["namespace"] in wanted else None

        return self.lister.list(
            listing.resource, listing.namespace, read, metadata_only=reader.metadata_only, fields=listing.fields
        )
