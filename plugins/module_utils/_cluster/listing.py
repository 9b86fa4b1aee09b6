# SPDX-License-Identifier: GPL-3.0-or-later
"""Paged lists. A list is whole or it is an error."""

from __future__ import annotations

import typing as t
from collections.abc import Callable
from urllib.parse import quote, urlencode

from .._errors import OrphansError
from .._objects.kinds import NAMESPACE, Resource
from .._objects.store import UnlistedKind
from .._objects.types import EVERYWHERE, Json
from .client import JSON, ApiError, Client

# There is no fallback to plain JSON in these two: Secret data must not even arrive.
METADATA_ONLY = f"{JSON};as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
METADATA_LIST = f"{JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
METADATA = f"{METADATA_ONLY},{JSON}"
_RESTARTS = 3

T = t.TypeVar("T")


class TooManyPagesError(OrphansError):
    pass


class Scope(t.NamedTuple):
    """What one list or watch covers."""

    resource: Resource
    namespace: str  # or EVERYWHERE
    within: frozenset[str] | None = None  # the namespaces that are wanted, if not all

    @property
    def key(self) -> UnlistedKind:
        return UnlistedKind(self.namespace, self.resource.kind)

    @property
    def is_one_namespace_object(self) -> bool:
        return self.resource.kind == NAMESPACE and self.namespace != EVERYWHERE

    def includes(self, document: Json) -> bool:
        return self.within is None or document["metadata"]["namespace"] in self.within


def path_of(resource: Resource, namespace: str, name: str | None = None) -> str:
    root = "apis" if resource.kind.group else "api"
    scope = f"/namespaces/{namespace}" if resource.namespaced and namespace != EVERYWHERE else ""
    return f"/{root}/{resource.api_version}{scope}/{resource.plural}" + (f"/{quote(name, safe='')}" if name else "")


class Lister:
    def __init__(self, client: Client, page_size: int, max_pages: int) -> None:
        self._client = client
        self._page_size = page_size
        self._max_pages = max_pages

    def list(
        self,
        scope: Scope,
        read: Callable[[Json], T | None],
        *,
        metadata_only: bool = False,
        fields: str | None = None,
    ) -> tuple[list[T], str]:
        """What `read` makes of each item, as its page arrives, and the version to watch from."""
        resource, namespace = scope.resource, scope.namespace
        query = {"limit": str(self._page_size), **({"fieldSelector": fields} if fields else {})}
        path, accept = path_of(resource, namespace), METADATA_LIST if metadata_only else JSON
        found: list[T] = []
        pages = restarts = 0
        while pages < self._max_pages:
            try:
                page = self._client.request("GET", f"{path}?{urlencode(query)}", accept=accept)
            except ApiError as error:
                # The server has forgotten the snapshot. Carrying on with a newer one could miss objects.
                if error.status != 410 or not query.pop("continue", None) or restarts == _RESTARTS:
                    raise
                found, pages, restarts = [], 0, restarts + 1
                continue
            if "items" not in page or not isinstance(page.get("metadata"), dict):
                raise ApiError(f"{self._client.connection.server} answered {path} with something that is not a list.")
            found += filter(None, map(read, page["items"] or ()))
            pages += 1
            query["continue"] = page["metadata"].get("continue")
            if not query["continue"]:
                return found, page["metadata"].get("resourceVersion", "")
        where = "all namespaces" if namespace == EVERYWHERE else namespace
        raise TooManyPagesError(
            f"max_pages: the {resource.plural} of {where} need more than {self._max_pages} pages of {self._page_size}. "
            "Raise max_pages or page_size."
        )
