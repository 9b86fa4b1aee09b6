# SPDX-License-Identifier: GPL-3.0-or-later
"""The short lists with which the HTML page opens: what will go or went, and what is new. They need no script."""

from __future__ import annotations

import typing as t
from heapq import nsmallest

from ...module_utils._plan.changes import suspect_id
from ...module_utils._plan.schema import GOING, Document
from .amounts import money, phrase
from .html_ranking import rank
from .report import Report, outcome_name
from .wording import fates, group_reason

_MAX_ROWS = 5
# The kinds of object that can hold each resource.
_HOLDERS = {
    "cpu": {"Pod"},
    "memory_bytes": {"Pod"},
    "devices": {"Pod", "ResourceClaim"},
    "storage_bytes": {"PersistentVolumeClaim", "PersistentVolume"},
    "node_ports": {"Service"},
    "load_balancers": {"Service"},
}


class Row(t.NamedTuple):
    name: str
    facts: list[str]
    holds: str
    cost: str
    is_new: bool


class Shortlist(t.NamedTuple):
    rows: list[Row]
    total: int

    @property
    def order(self) -> str:
        return "costliest first" if self.rows[0].cost else "largest first"


class _Finding(t.NamedTuple):
    """A group or a suspect, with the part of its holdings that is at stake."""

    source: Document
    stake: Document
    objects: int
    is_suspect: bool = False


def going(report: Report) -> Shortlist:
    """Return the groups of which the plan removes something, or after a delete those of which it did."""
    findings = (_removal(report, group) for group in report.groups)
    return _shortlist(report, [finding for finding in findings if finding.objects])


def new(report: Report) -> Shortlist:
    """Return the new orphans and suspects."""
    orphans = [_Finding(group, group, len(group["objects"])) for group in report.new_orphans]
    return _shortlist(report, orphans + [_Finding(each, each, 1, is_suspect=True) for each in report.new_suspects])


def _removal(report: Report, group: Document) -> _Finding:
    gone = outcome_name("deleted", report.check_mode), outcome_name("released", report.check_mode)
    leaving, staying = list[str](), list[str]()
    for obj, outcome in report.objects_of(group):
        leaves = outcome.name in gone if report.result else obj["action"] in (*GOING, "release")
        (leaving if leaves else staying).append(obj["kind"])
    return _Finding(group, _part_of(group, leaving, staying) if leaving and staying else group, len(leaving))


def _part_of(group: Document, leaving: list[str], staying: list[str]) -> Document:
    """Return what a group that partly stays can free. The plan has only the sum over its objects, so it is a bound."""
    held = {key: amount for key in _HOLDERS if (amount := (group.get("holds") or {}).get(key))}
    if all(_HOLDERS[key].isdisjoint(staying) for key in held):
        return group
    freed = {key: amount for key, amount in held.items() if not _HOLDERS[key].isdisjoint(leaving)}
    return {"holds": freed, "monthly_cost": group.get("monthly_cost") if freed else None, "is_bound": True}


def _shortlist(report: Report, findings: list[_Finding]) -> Shortlist:
    first = nsmallest(_MAX_ROWS, findings, key=lambda finding: rank(finding.stake, finding.objects))
    return Shortlist([_row(report, finding) for finding in first], len(findings))


def _row(report: Report, finding: _Finding) -> Row:
    source, stake = finding.source, finding.stake
    if finding.is_suspect:
        name, facts = suspect_id(source), ["suspect", source["reason"]]
    else:
        name, facts = source["id"], [group_reason(source), fates(report, source)]
        if source.get("contents") is not None:
            facts.insert(0, "whole namespace")
    amounts = phrase(stake.get("holds") or {}), money(stake.get("monthly_cost"), report.currency)
    holds, cost = (f"up to {text}" if text and stake.get("is_bound") else text for text in amounts)
    return Row(name, facts, holds, cost, report.is_new(name))
