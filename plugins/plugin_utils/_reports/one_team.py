# SPDX-License-Identifier: GPL-3.0-or-later
"""Narrows a report to one team. The plan is built anew from what is known to be theirs, so a later key cannot leak."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...module_utils._delete.entries import RESULT_LISTS
from ...module_utils._objects.capacity import held_by
from ...module_utils._objects.types import Json
from ...module_utils._options.presets import PRESETS
from ...module_utils._options.scan import STATES
from ...module_utils._plan.changes import suspect_id
from ...module_utils._plan.schema import GOING, Document
from .report import Report
from .teams import label_value
from .withholding import WITHHELD, Withholder


def for_team(report: Report, key: str, value: str) -> Report:
    """Return the report of the groups and suspects whose label has this value."""
    team = _Team(report, key, value)
    error = report.delete_error and f"The cleanup did not succeed for all teams. {WITHHELD}."
    return replace(report, plan=team.plan(), result=report.result and team.result(report.result), delete_error=error)


class _Team:
    def __init__(self, report: Report, key: str, value: str) -> None:
        self._report, self._key, self._value = report, key, value
        groups, other_groups = self._split(report.plan["groups"])
        suspects, other_suspects = self._split(report.suspects)
        # A group is judged and charged whole, but may have objects that are labelled as another team's.
        guests = [obj for group in groups for obj in group["objects"] if not self._is_own(obj)]
        self._guests, self._guest_names = ({obj[key] for obj in guests} for key in ("uid", "name"))
        groups = [{**group, "objects": list(filter(self._is_own, group["objects"]))} for group in groups]
        foreign = {*self._names(other_groups + other_suspects + guests)} - {*self._names(groups + suspects), *PRESETS}
        self._fit = Withholder(foreign).applied_to
        self._groups = [{**self._fit(each), "objects": list(map(self._fit, each["objects"]))} for each in groups]
        self._suspects = list(map(self._fit, suspects))
        self._ids = {*(group["id"] for group in groups), *map(suspect_id, suspects)}
        self._namespaces = sorted({each["namespace"] for each in (*groups, *suspects) if each.get("namespace")})

    def _is_own(self, obj: Document) -> bool:
        return bool((obj.get("labels") or {}).get(self._key, self._value) == self._value)

    def _split(self, holders: Iterable[Document]) -> tuple[list[Document], list[Document]]:
        own, others = list[Document](), list[Document]()
        for holder in holders:
            (own if label_value(holder, self._key) == self._value else others).append(holder)
        return own, others

    def _names(self, holders: Iterable[Document]) -> Iterator[str]:
        for holder in holders:
            yield from filter(None, map(holder.get, ("namespace", "name", "job_id", "policy")))
            yield label_value(holder, self._key)
            yield from (obj["name"] for obj in holder.get("objects", ()))

    def _share_of(self, totals: Document) -> Document | None:
        shares: Document = (totals.get("by_label") or {}).get(self._key, {})
        return shares.get(self._value)

    def plan(self) -> Json:
        report, whole = self._report, self._report.plan
        plan = {
            **{key: whole[key] for key in ("format", "cluster", "scanned_at")},
            "only": {self._key: self._value},
            "settings": self._settings(),
            "unlisted": [gap for gap in whole["unlisted"] if gap["namespace"] in ("*", *self._namespaces)],
            "summary": self._summary(),
            "groups": self._groups,
        }
        if report.dump:
            plan["dump"] = {"path": report.dump["path"], "kinds": {}}
        if report.is_audit:
            plan["suspects"] = self._suspects
        own = (each for each in report.explanations if each.get("group") in self._ids)
        if explanations := [
            self._fit(each) for each in own if each["object"].rpartition("/")[2] not in self._guest_names
        ]:
            plan["explanations"] = explanations
        return plan | self._changes() if report.changes else plan

    def _settings(self) -> Json:
        whole, used = self._report.plan["settings"], {group.get("policy") for group in self._groups}
        policies = [{"name": row.name, "preset": row.preset} for row in self._report.policies if row.name in used]
        kept = {name: whole[name] for name in ("report_by", "prices", "currency") if name in whole}
        return {**kept, "namespaces": self._namespaces, "policies": policies}

    def _summary(self) -> Json:
        whole, states = self._report.summary, Counter(group["state"] for group in self._groups)
        orphans = [group for group in self._groups if group["state"] == "orphaned"]
        objects = (obj for group in self._groups for obj in group["objects"])
        # A group's `holds` also has what stays, so only the scan's own share is exact.
        share = self._share_of(whole)
        gains = share or {"monthly_cost": 0.0, "reclaimable": {}}
        summary = {
            "groups": len(self._groups),
            **{state: states[state] for state in STATES},
            "objects_to_delete": sum(obj["action"] in GOING and bool(obj.get("uid")) for obj in objects),
            **{f"by_{field}": _count(orphans, field) for field in ("reason", "namespace", "policy")},
            "reclaimable": {**held_by(()), **gains["reclaimable"]},
            **({"monthly_cost": gains.get("monthly_cost")} if "monthly_cost" in whole else {}),
            "by_label": {self._key: {self._value: share} if share else {}},
        }
        if self._report.is_audit:
            summary |= {"suspects": len(self._suspects), "suspects_by_reason": _count(self._suspects, "reason")}
        return summary

    def _changes(self) -> Json:
        changes, earlier = self._report.changes, self._report.plan.get("compared_to") or {}
        # An earlier plan without this label does not say whose its groups were, and they are then nobody's.
        gone = earlier.get("gone_by_label", {}).get(self._key, {}).get(self._value, [])
        new, still = ([name for name in changes[change] if name in self._ids] for change in ("new", "still"))
        return {
            "changes": {"new": new, "gone": gone, "still": still},
            "compared_to": {"scanned_at": earlier.get("scanned_at"), "gone_by_label": {self._key: {self._value: gone}}},
        }

    def result(self, whole: Document) -> Json:
        # The row of what went along has the group of its owner, but the plan may list it in another team's.
        groups = self._report.plan["groups"]
        homes = {obj["uid"]: group["id"] for group in groups for obj in group["objects"] if obj.get("uid")}
        lists = {}
        for name in RESULT_LISTS:
            placed = (
                (row, homes.get(row.get("uid"), row["group"]))
                for row in whole[name]
                if row.get("uid") not in self._guests
            )
            lists[name] = [{**self._fit(row), "group": home} for row, home in placed if home in self._ids]
        freed = whole["freed"]
        if freed:
            nothing = {**held_by(()), **({"monthly_cost": 0.0} if "monthly_cost" in freed else {})}
            freed = self._share_of(freed) or nothing
        return {**lists, "summary": {name: len(rows) for name, rows in lists.items()}, "freed": freed}


def _count(holders: Iterable[Document], field: str) -> dict[str, int]:
    return dict(sorted(Counter(filter(None, (holder.get(field) for holder in holders))).items()))
