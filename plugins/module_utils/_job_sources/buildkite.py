# SPDX-License-Identifier: GPL-3.0-or-later
"""Buildkite's Stacks API: which of the jobs that have yet to start were cancelled."""

from __future__ import annotations

from collections.abc import Sequence
from urllib.parse import quote

from .._decide.groups import Group
from .._objects.types import Json
from .._options import values as v
from .source import Answer, JobSource

_BATCH = 1000


class Buildkite(JobSource):
    own_options = ("stack_key",)
    default_url = "https://agent.buildkite.com/v3"
    token_scheme = "Token"
    id_label = "buildkite.com/job-uuid"

    def __init__(self, options: Json) -> None:
        super().__init__(options)
        self._path = f"/stacks/{quote(self.option('stack_key', v.text), safe='')}/jobs/get-states"

    def ask(self, groups: Sequence[Group]) -> Answer:
        pending = (group for group in groups if group.unfinished and all(pod.phase == "Pending" for pod in group.pods))
        uuids = sorted({job_id for group in pending for job_id in group.job_ids})
        cancelled: set[str] = set()
        for start in range(0, len(uuids), _BATCH):
            batch = uuids[start : start + _BATCH]
            reply = self.fetch(self._path, {"job_uuids": batch})
            states = reply.get("states") if isinstance(reply, dict) else None
            if not isinstance(states, dict) or not all(isinstance(state, str) for state in states.values()):
                raise self.failure("sent job states of an unexpected shape")
            cancelled.update(uuid for uuid in batch if states.get(uuid) in ("canceled", "canceling"))
        return Answer(cancelled_ids=frozenset(cancelled))
