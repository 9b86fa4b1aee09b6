# SPDX-License-Identifier: GPL-3.0-or-later
"""One host's report, in no format yet: a plan joined with what a delete made of it."""

from __future__ import annotations

import typing as t
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ...module_utils._delete.entries import RESULT_LISTS
from ...module_utils._options.scan import STATES
from ...module_utils._plan.schema import Document

_PREDICTIONS = {
    "deleted": "would_delete",
    "released": "would_release",
    "terminating": "would_be_terminating",
    "kept": "would_keep",
    "blocked": "would_block",
    "errors": "would_fail",
}


def outcome_name(result_list: str, check_mode: bool) -> str:
    """Every format takes its word for an outcome from here, so none can pass off a prediction as a fact."""
    return _PREDICTIONS.get(result_list, result_list) if check_mode else result_list


def outcome_counts(summary: Document, check_mode: bool) -> dict[str, int]:
    return {outcome_name(result_list, check_mode): summary[result_list] for result_list in RESULT_LISTS}


class Outcome(t.NamedTuple):
    name: str = ""
    reason: str = ""
    detail: str = ""


class Title(t.NamedTuple):
    """Whose report it is. `report` tells apart the reports of one host."""

    host: str | None
    report: str | None

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(filter(None, self)))


@dataclass(frozen=True)
class FailedScan:
    error: str
    title: Title


@dataclass(frozen=True)
class Report:
    plan: Document
    result: Document | None
    delete_error: str | None
    check_mode: bool
    title: Title

    @property
    def summary(self) -> Document:
        return t.cast(Document, self.plan["summary"])

    @property
    def counts(self) -> dict[str, int]:
        """Objects by outcome; empty without a result."""
        return outcome_counts(self.result["summary"], self.check_mode) if self.result else {}

    @cached_property
    def groups(self) -> list[Document]:
        """Orphans first, and the oldest first within a state."""
        return sorted(self.plan["groups"], key=lambda group: (STATES.index(group["state"]), -group["age_seconds"]))

    @cached_property
    def orphans(self) -> list[Document]:
        return [group for group in self.groups if group["state"] == "orphaned"]

    @cached_property
    def terminating_namespaces(self) -> list[str]:
        return sorted({group["namespace"] for group in self.groups if group.get("namespace_terminating")})

    def rows_of(self, *result_lists: str) -> Iterator[tuple[Document, Outcome]]:
        for result_list in result_lists:
            name = outcome_name(result_list, self.check_mode)
            for row in self.result[result_list] if self.result else ():
                yield row, Outcome(name, row.get("reason") or "", explanation(row))

    def objects_of(self, group: Document) -> Iterator[tuple[Document, Outcome]]:
        """The planned objects, then any pod that the delete met in the group although the plan lacks it."""
        settled = dict(self._settled.get(group["id"], ()))
        for obj in group["objects"]:
            yield obj, settled.pop(_identity(obj), _UNTOUCHED)
        for (kind, name, uid), outcome in settled.items():
            yield {"kind": kind, "api_version": "", "name": name, "uid": uid, "action": ""}, outcome

    @cached_property
    def _settled(self) -> dict[str, dict[tuple[str, str, str | None], Outcome]]:
        settled: dict[str, dict[tuple[str, str, str | None], Outcome]] = defaultdict(dict)
        for row, outcome in self.rows_of(*RESULT_LISTS):
            settled[row["group"]][_identity(row)] = outcome
        return settled


_UNTOUCHED = Outcome()


def _identity(obj: Document) -> tuple[str, str, str | None]:
    return obj["kind"], obj["name"], obj.get("uid")


def explanation(row: Document) -> str:
    parts = [row.get("message") or row.get("detail")]
    if row.get("node"):
        parts.append(f"node {row['node']}")
    if row.get("finalizers"):
        parts.append(f"finalizers {', '.join(map(str, row['finalizers']))}")
    return "; ".join(filter(None, parts))
