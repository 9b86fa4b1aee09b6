# SPDX-License-Identifier: GPL-3.0-or-later
"""A cluster that has answered: who it is, what it serves and what time it has."""

from __future__ import annotations

import typing as t
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from .._errors import OrphansError, reading
from .._objects.kinds import BUILT_IN, NAMESPACE
from .._objects.types import Json
from .._options import values
from .auth.connection import connect
from .client import ApiError, Client
from .discovery import Discovery
from .listing import METADATA, path_of

T = t.TypeVar("T")
R = t.TypeVar("R")


class Cluster:
    def __init__(self, options: Json, concurrency: int, warn: Callable[[str], None]) -> None:
        with reading("request_timeout"):
            timeout = values.timeout(options["request_timeout"])
        self.client = Client(partial(connect, options, concurrency), timeout)
        self.discovery = Discovery(self.client)
        self._concurrency = concurrency
        if not self.client.connection.verifies_tls:
            warn(f"TLS verification of {self.client.connection.server} is turned off.")

    def identify(self) -> Json:
        connection = self.client.connection
        try:
            reply = self.client.request("GET", path_of(BUILT_IN[NAMESPACE], "", "kube-system"), accept=METADATA)
            uid = reply["metadata"]["uid"]
        except ApiError as error:
            if error.status not in (403, 404):
                raise
            uid = None
        except (KeyError, TypeError):
            raise OrphansError(f"{connection.server} does not answer like a Kubernetes API server.") from None
        return {"server": connection.server, "context": connection.context, "uid": uid}

    def each(self, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Run `work` on the items, `concurrency` at a time. After an exception, no further item is started."""
        with ThreadPoolExecutor(self._concurrency) as pool:
            return list(pool.map(work, items))
