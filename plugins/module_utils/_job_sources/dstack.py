# SPDX-License-Identifier: GPL-3.0-or-later
"""The pods of a dstack project's live jobs. Its list of runs can leave one out, so each other pod is asked about."""

from __future__ import annotations

import re
import typing as t
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from .._decide.groups import Group
from .._errors import OrphansError, shown
from .._objects.types import Json, Obj
from .._options import values as v
from .._options.selectors import parse_selector
from .source import Answer, JobSource, RefusedError

_PAGE_SIZE = 100
_MAX_PAGES = 1000
_MAX_FAILURES = 20  # to load a run, after which it is the server that is broken
_ENDED = ("terminated", "aborted", "failed", "done")
_JOB_LABEL = "k8s.dstack.ai/name"
_JOB_NAME = re.compile(r"(?P<run>.+)-[0-9]+-[0-9]+")


class _Live(t.NamedTuple):
    pods: set[str]
    starting: set[str]  # runs with a job whose pod may exist, though dstack has not recorded it yet

    def add(self, run: Json) -> None:
        jobs = [v.items(v.mapping(job)["job_submissions"]) for job in v.items(run["jobs"])]
        # The pods of a run's earlier, finished attempts are not live. An unknown status counts as live.
        live = [attempt for job in jobs for attempt in map(v.mapping, job) if attempt.get("status") not in _ENDED]
        placed = [attempt["job_provisioning_data"] for attempt in live]
        self.pods.update(
            v.text(data["instance_id"]) for data in placed if data and data.get("backend", "kubernetes") == "kubernetes"
        )
        if not all(placed) or not ((all(jobs) and jobs) or run.get("status") in _ENDED):
            self.starting.add((run.get("run_spec") or {}).get("run_name", ""))


class Dstack(JobSource):
    own_options = ("project",)
    id_label = "app.kubernetes.io/instance"
    confirmed_format = re.compile(r"dstack-[-a-z0-9]+-[a-z0-9]{8}")

    def __init__(self, options: Json) -> None:
        super().__init__(options)
        self._project = self.option("project", _project)
        # The project's jump pod has its label too, and is in no run.
        self.selectors = ("app.kubernetes.io/name=dstack-job", f"k8s.dstack.ai/project={self._project}")

    def ask(self, groups: Sequence[Group]) -> Answer:
        live = _Live(set(), set())
        try:
            self._check_project()
            for run in self._active_runs():
                live.add(run)
            suspects = [group for group in groups if group.unfinished and live.pods.isdisjoint(group.job_ids)]
            unknown = self._confirm({run for group in suspects for run in _runs_of(group)}, live)
        except (AttributeError, KeyError, TypeError, ValueError):
            raise self.failure("sent an answer of an unexpected shape") from None

        unconfirmed = {
            job_id: why
            for group in suspects
            for why in filter(None, map(unknown.get, _runs_of(group)))
            for job_id in group.job_ids
        }
        starting = (group for group in groups if not live.starting.isdisjoint(_runs_of(group) - {""}))
        return Answer(
            active_ids=frozenset(live.pods),
            unconfirmed=unconfirmed,
            starting=frozenset(job_id for group in starting for job_id in group.job_ids),
        )

    def _check_project(self) -> None:
        """For a project that it does not know, or may not show, dstack lists no runs and raises no error."""
        try:
            name = self.fetch(f"/api/projects/{quote(self._project)}/get", {})["project_name"]
        except RefusedError as refusal:
            if refusal.status == 404:
                raise OrphansError(f"job_source.project: {self.host} has no project {shown(self._project)}.") from None
            raise self._explained(refusal) from None
        if name != self._project:
            raise OrphansError(f"job_source.project: dstack's labels spell {shown(self._project)} as {shown(name)}.")

    def _explained(self, refusal: RefusedError) -> OrphansError:
        if refusal.status != 403:
            return refusal
        if b"invalid token" in refusal.body.lower():
            return OrphansError(f"job_source.token: {self.host} answered 403, since it does not know that token.")
        return OrphansError(f"job_source.token: its user is no member of the dstack project {self._project} (403).")

    def _active_runs(self) -> Iterator[Json]:
        cursor: Json = {}
        for _page in range(_MAX_PAGES):
            query = {"project_name": self._project, "only_active": True, "limit": _PAGE_SIZE, **cursor}
            # Only an empty page is the end: the server shortens pages by runs that it cannot load.
            if not (runs := v.items(self.fetch("/api/runs/list", query))):
                return
            yield from t.cast("list[Json]", runs)
            last = v.mapping(runs[-1])
            previous, cursor = cursor, {"prev_submitted_at": last["submitted_at"], "prev_run_id": last["id"]}
            if cursor == previous:
                raise self.failure("sent the same page of runs twice")
        raise self.failure(f"has more than {_MAX_PAGES} pages of active runs")

    def _confirm(self, names: set[str], live: _Live) -> dict[str, str]:
        """Adds what is live of these runs. Returns those about which dstack could not tell, each with the cause."""
        unknown = {"": f"it has no label {_JOB_LABEL} to ask dstack about"}
        for name in sorted(names - {""}):
            try:
                live.add(self.fetch(f"/api/project/{quote(self._project)}/runs/get", {"run_name": name}, attempts=2))
            except RefusedError as refusal:
                if refusal.status == 500 and len(unknown) <= _MAX_FAILURES:
                    unknown[name] = f"dstack cannot load its run {name}"
                elif refusal.status != 400 or b"resource_not_exists" not in refusal.body:
                    raise self._explained(refusal) from None
        return unknown


def _runs_of(group: Group) -> set[str]:
    """An empty name stands for a member that does not tell."""
    labelled: Sequence[Obj] = group.unfinished or [member for member in group.members if member.uid]
    names = (_JOB_NAME.fullmatch(member.labels.get(_JOB_LABEL, "")) for member in labelled)
    return {name["run"] if name else "" for name in names}


def _project(value: object) -> str:
    if len(parse_selector(f"project={v.text(value)}")) > 1:
        raise ValueError("it must be one project's name")
    return v.text(value)
