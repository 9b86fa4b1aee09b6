# SPDX-License-Identifier: GPL-3.0-or-later
"""Any JSON endpoint, read through JMESPath."""

from __future__ import annotations

from collections.abc import Sequence

from .._decide.groups import Group
from .._errors import OrphansError
from .._objects.types import Json
from .._options import values as v
from .source import Answer, JobSource


class HttpJson(JobSource):
    own_options = ("active_query", "cancelled_query")
    needs_token = False

    def __init__(self, options: Json) -> None:
        super().__init__(options)
        self._queries = {name: self.option(name, v.expression) for name in self.own_options if name in options}
        if not self._queries:
            raise OrphansError("job_source: type http needs active_query or cancelled_query.")

    def ask(self, groups: Sequence[Group]) -> Answer:
        document = self.fetch()
        ids = {}
        for name, query in self._queries.items():
            try:
                ids[name] = v.job_ids(query.search(document))
            except ValueError:
                # The cause would quote the reply, which may hold anything.
                raise self.failure(f"sent a reply in which {name} finds no list of ids") from None
        return Answer(ids.get("active_query"), ids.get("cancelled_query"))
