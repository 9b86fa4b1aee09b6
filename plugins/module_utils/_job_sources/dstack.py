# SPDX-License-Identifier: GPL-3.0-or-later
"""dstack: the pods of a project's active runs."""

from __future__ import annotations

import typing as t
from collections.abc import Iterator, Sequence

from .._decide.groups import Group
from .._objects.types import Json
from .._options import values as v
from .._options.selectors import parse_selector
from .source import Answer, JobSource

_PAGE_SIZE = 100
_MAX_PAGES = 1000


class Dstack(JobSource):
    own_options = ("project",)

    def __init__(self, options: Json) -> None:
        super().__init__(options)
        self._project = self.option("project", _project)
        # The project's jump pod has its label too, and is in no run.
        self.selectors = ("app.kubernetes.io/name=dstack-job", f"k8s.dstack.ai/project={self._project}")

    def ask(self, groups: Sequence[Group]) -> Answer:
        try:
            runs = list(self._active_runs())
            pods = frozenset(name for run in runs for name in _pod_names(run))
        except (KeyError, TypeError, ValueError):
            raise self.failure("sent runs of an unexpected shape") from None
        # dstack also answers [] for a project that does not exist or that the token cannot see.
        return Answer(active_ids=pods, authoritative=bool(runs or self._page({"only_active": False, "limit": 1})))

    def _active_runs(self) -> Iterator[Json]:
        cursor: Json = {}
        for _page in range(_MAX_PAGES):
            # Only an empty page is the end: the server shortens pages by runs that it cannot load.
            if not (runs := self._page({"only_active": True, "limit": _PAGE_SIZE, **cursor})):
                return
            yield from runs
            previous, cursor = cursor, {"prev_submitted_at": runs[-1]["submitted_at"], "prev_run_id": runs[-1]["id"]}
            if cursor == previous:
                raise self.failure("sent the same page of runs twice")
        raise self.failure(f"has more than {_MAX_PAGES} pages of active runs")

    def _page(self, query: Json) -> list[t.Any]:
        runs = self.fetch("/api/runs/list", {"project_name": self._project, **query})
        if not isinstance(runs, list):
            raise self.failure("sent something other than a list of runs")
        return runs


def _pod_names(run: Json) -> Iterator[str]:
    for job in v.items(run["jobs"]):
        for submission in v.items(v.mapping(job)["job_submissions"]):
            fields = v.mapping(submission)
            # Pods of a run's earlier, finished attempts are not live. An unknown status counts as live.
            live = fields.get("status") not in ("terminated", "aborted", "failed", "done")
            if live and (provisioning := fields["job_provisioning_data"]) is not None:
                yield v.text(provisioning["instance_id"])


def _project(value: object) -> str:
    if len(parse_selector(f"project={v.text(value)}")) > 1:
        raise ValueError("it must be one project's name")
    return v.text(value)
