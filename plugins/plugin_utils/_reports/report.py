# SPDX-License-Identifier: GPL-3.0-or-later
"""The data of one host's report, which each format renders: a plan, joined with the delete's result."""

from __future__ import annotations

import typing as t
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

from ...module_utils._delete.entries import RESULT_LISTS
from ...module_utils._objects.times import parse_time
from ...module_utils._options.scan import STATES
from ...module_utils._plan.changes import suspect_id
from ...module_utils._plan.schema import Document
from .scope import PolicyRow, policies, scope, team_scope
from .teams import Team, freeing_teams, ranked_teams

LONG_LISTS = ("groups", "suspects", "changes", "compared_to")  # The keys of a plan that grow with the cluster.
_PREDICTIONS = {
    "deleted": "would_delete",
    "released": "would_release",
    "announced": "would_announce",
    "withdrawn": "would_withdraw",
    "terminating": "would_be_terminating",
    "kept": "would_keep",
    "blocked": "would_block",
    "errors": "would_fail",
}


def outcome_name(result_list: str, check_mode: bool) -> str:
    """Return the word for an outcome. All formats use it, so that none can pass off a prediction as a fact."""
    return _PREDICTIONS.get(result_list, result_list) if check_mode else result_list


def outcome_counts(summary: Document, check_mode: bool) -> dict[str, int]:
    return {outcome_name(result_list, check_mode): summary.get(result_list) or 0 for result_list in RESULT_LISTS}


class ObjectOutcome(t.NamedTuple):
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
    last_plan: Document | None = None  # what `compare_to` needs of the last scan that succeeded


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
        """The number of objects by outcome. It is empty without a result."""
        return outcome_counts(self.result["summary"], self.check_mode) if self.result else {}

    @cached_property
    def groups(self) -> list[Document]:
        """The groups, orphans first, and the oldest first within a state."""
        return sorted(self.plan["groups"], key=lambda group: (STATES.index(group["state"]), -group["age_seconds"]))

    @cached_property
    def orphans(self) -> list[Document]:
        return [group for group in self.groups if group["state"] == "orphaned"]

    @cached_property
    def terminating_namespaces(self) -> list[str]:
        return sorted({group["namespace"] for group in self.groups if group.get("namespace_terminating")})

    @property
    def scope(self) -> str:
        """The scope for a reader, which names only the policies that found something."""
        return self._scope(self.summary)

    @cached_property
    def steady_scope(self) -> str:
        """The scope for a metric's label or a column, which must not change with what was found."""
        return self._scope(None)

    @property
    def dump(self) -> Document | None:
        """The file or folder that was scanned in place of a cluster."""
        return self.plan.get("dump")

    @cached_property
    def policies(self) -> list[PolicyRow]:
        return policies(self._settings)

    @cached_property
    def has_several_policies(self) -> bool:
        return len(self.policies) > 1

    @property
    def by_policy(self) -> dict[str, int]:
        """Orphaned groups of every policy, in the policies' order."""
        return {**{policy.name: 0 for policy in self.policies}, **(self.summary.get("by_policy") or {})}

    @cached_property
    def by_failure(self) -> Counter[str]:
        """Orphaned groups by how their pods failed. One whose pods failed in two ways counts twice."""
        return Counter(reason for group in self.orphans for reason in failure_reasons(group))

    @cached_property
    def currency(self) -> str:
        return self._settings.get("currency") or ""

    @property
    def freed(self) -> Document:
        """What the delete freed, or in check mode would. It is empty without a result, or with one of release 0.2."""
        return (self.result and self.result["freed"]) or {}

    @cached_property
    def freed_by_team(self) -> dict[str, list[Team]]:
        """The teams that have freed something, by label key."""
        return {key: teams for key in self.label_keys if (teams := freeing_teams(key, self.freed))}

    @cached_property
    def label_keys(self) -> list[str]:
        return list(dict.fromkeys(self._settings.get("report_by") or ()))

    @cached_property
    def teams(self) -> dict[str, list[Team]]:
        """The teams by label key, for the keys that have any."""
        return {key: teams for key in self.label_keys if (teams := ranked_teams(key, self.summary, self.orphans))}

    @property
    def explanations(self) -> list[Document]:
        return self.plan.get("explanations") or []

    @property
    def changes(self) -> Document:
        """The ids of orphans and suspects, by how they compare to an earlier plan. It is empty without one."""
        return self.plan.get("changes") or {}

    @cached_property
    def change_of(self) -> dict[str, str]:
        return {name: change for change in ("new", "still") for name in self.changes.get(change, ())}

    @property
    def compared_since(self) -> str | None:
        """When the earlier plan was scanned. It is None without a comparison, and in a first run."""
        return (self.plan.get("compared_to") or {}).get("scanned_at")

    @cached_property
    def new_orphans(self) -> list[Document]:
        return [group for group in self.orphans if self.is_new(group["id"])]

    @cached_property
    def new_suspects(self) -> list[Document]:
        return [suspect for suspect in self.suspects if self.is_new(suspect_id(suspect))]

    @cached_property
    def under_notice(self) -> list[Document]:
        return [group for group in self.groups if group["state"] == "retained" and group["reason"] == "notice"]

    @property
    def is_audit(self) -> bool:
        return self.plan.get("suspects") is not None

    @property
    def suspects(self) -> list[Document]:
        """The suspects in the plan's order, which has the largest holdings first."""
        return self.plan.get("suspects") or []

    @cached_property
    def suspects_by_reason(self) -> Counter[str]:
        return Counter(suspect["reason"] for suspect in self.suspects)

    @cached_property
    def records(self) -> list[tuple[str, str]]:
        """The group and the path of each record that the delete wrote to its archive_dir."""
        lists = (self.result[name] for name in RESULT_LISTS) if self.result else ()
        found = ((row["group"], path) for rows in lists for row in rows for path in _records_of(row))
        return list(dict.fromkeys(found))  # A pod that went along has its record in its owner's row too.

    @cached_property
    def backups(self) -> list[str]:
        """The files that hold the manifests of what the delete has removed."""
        return [row["backup"] for row, _outcome in self.rows_of("deleted", "terminating") if row.get("backup")]

    def is_new(self, name: str) -> bool:
        """Return whether to point out an orphan or a suspect as new. In a first run all are, which says nothing."""
        return self.change_of.get(name) == "new" and bool(self.compared_since)

    def due_in(self, group: Document) -> float | None:
        """Return the seconds from the scan until time alone makes the group an orphan, and never less than one."""
        if not group.get("due_at") or group["state"] == "orphaned":
            return None
        return max(1, parse_time(group["due_at"]) - parse_time(self.plan["scanned_at"]))

    def rows_of(self, *result_lists: str) -> Iterator[tuple[Document, ObjectOutcome]]:
        for result_list in result_lists:
            name = outcome_name(result_list, self.check_mode)
            for row in self.result[result_list] if self.result else ():
                yield row, ObjectOutcome(name, row.get("reason") or "", _row_detail(row))

    def objects_of(self, group: Document) -> Iterator[tuple[Document, ObjectOutcome]]:
        """Yield a group's planned objects, and then those that only the delete met or took along."""
        if group["id"] not in self._settled:
            yield from zip(group["objects"], repeat(_UNTOUCHED))
            return
        settled = dict(self._settled[group["id"]])
        for obj in group["objects"]:
            yield obj, settled.pop(_identity(obj), _UNTOUCHED)
        for (kind, name, uid), outcome in settled.items():
            yield {"kind": kind, "api_version": "", "name": name, "uid": uid, "action": ""}, outcome

    def spared(self, group: Document) -> list[Document]:
        """Return the objects that the plan keeps, for a reason of their own, in a group that goes."""
        if group.get("state") not in ("orphaned", "terminating"):
            return []
        kept = (obj for obj, outcome in self.objects_of(group) if obj["action"] == "keep" and not outcome.name)
        return [obj for obj in kept if obj.get("reason")]

    def _scope(self, summary: Document | None) -> str:
        only = self.plan.get("only")
        return team_scope(only, self._settings) if only else scope(self._settings, summary)

    @property
    def _settings(self) -> Document:
        return self.plan.get("settings") or {}

    @cached_property
    def _settled(self) -> dict[str, dict[tuple[str, str, str | None], ObjectOutcome]]:
        settled: dict[str, dict[tuple[str, str, str | None], ObjectOutcome]] = defaultdict(dict)
        # The row of what went along has the group of its owner, but the plan may list it in another.
        groups = self.plan["groups"] if self.result else ()
        homes = {_identity(obj): g["id"] for g in groups for obj in g["objects"] if obj["action"] == "cascade"}
        for row, outcome in self.rows_of(*RESULT_LISTS):
            settled[homes.get(_identity(row)) or row["group"]][_identity(row)] = outcome
        return settled


_UNTOUCHED = ObjectOutcome()


def _identity(obj: Document) -> tuple[str, str, str | None]:
    return obj["kind"], obj["name"], obj.get("uid")


def endings(group: Document) -> list[Document]:
    """Return how each of a group's failed pods ended."""
    return [obj["ended"] for obj in group["objects"] if obj.get("ended")]


def failure_reason(ended: Document) -> str:
    return ended.get("reason") or "Unknown"


def failure_reasons(group: Document) -> list[str]:
    return list(dict.fromkeys(map(failure_reason, endings(group))))


def _records_of(row: Document) -> list[str]:
    return [path for path in (row.get("record"), *(row.get("cascade_records") or ())) if path]


def _row_detail(row: Document) -> str:
    parts = [row.get("message") or row.get("detail")]
    if row.get("node"):
        parts.append(f"node {row['node']}")
    if row.get("finalizers"):
        parts.append(f"finalizers {', '.join(map(str, row['finalizers']))}")
    parts += [f"record {path}" for path in _records_of(row)]
    return "; ".join(filter(None, parts))
