# SPDX-License-Identifier: GPL-3.0-or-later
"""Gauges for node_exporter's textfile collector. However large the cluster, the number of series is bounded."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ...module_utils._errors import printable
from ...module_utils._objects.times import parse_time
from ...module_utils._options.scan import STATES
from ...module_utils._plan.schema import CHANGES, Document
from .amounts import largest_first
from .prometheus_text import Gauge, Sample, exposition
from .report import FailedScan, Report
from .suspects import held_by
from .teams import Team

_MAX_LABEL_VALUES = 20
_OTHERS = "_other"  # No namespace, reason, device or label value can have this name.
_RECLAIMABLE = (  # The key in the plan, the metric's name and the start of its help.
    ("cpu", "cpu_cores", "CPU"),
    ("memory_bytes", "memory_bytes", "Memory"),
    ("storage_bytes", "storage_bytes", "Storage"),
    ("node_ports", "node_ports", "Node ports"),
    ("load_balancers", "load_balancers", "Load balancers"),
    ("monthly_cost", "monthly_cost", "Monthly price of all"),
)


def render(report: Report) -> str:
    gauges = [_scan_success(True), *_plan_gauges(report), *_team_gauges(report), *_result_gauges(report)]
    return exposition([*gauges, *_suspect_gauges(report)], report.title)


def render_failure(failure: FailedScan) -> str:
    return f"# Scan failed: {printable(failure.error)}\n" + exposition([_scan_success(False)], failure.title)


def _scan_success(success: bool) -> Gauge:
    return Gauge("scan_success", "Whether the last scan succeeded.", _one(success))


def _plan_gauges(report: Report) -> list[Gauge]:
    plan, summary = report.plan, report.summary
    oldest = report.orphans[0]["age_seconds"] if report.orphans else 0
    due = min((parse_time(group["due_at"]) for group in plan["groups"] if report.due_in(group)), default=None)
    freed = {**summary["reclaimable"], "monthly_cost": summary.get("monthly_cost")}
    changes = {change: len(report.changes[change]) for change in CHANGES if report.changes}
    return [
        Gauge("scan_info", "What the scan looked at.", [({"scope": report.steady_scope}, 1)]),
        Gauge("scan_timestamp_seconds", "When the scan began.", _one(int(parse_time(plan["scanned_at"])))),
        Gauge("unlisted_kinds", "Pairs of namespace and kind that could not be listed.", _one(len(plan["unlisted"]))),
        Gauge("groups", "Groups by state.", _each("state", {state: summary[state] for state in STATES})),
        Gauge("orphans_by_reason", "Orphaned groups by reason.", _largest("reason", summary["by_reason"])),
        Gauge("orphans_by_namespace", "Orphaned groups by namespace.", _largest("namespace", summary["by_namespace"])),
        Gauge("orphans_by_policy", "Orphaned groups by policy.", _each("policy", report.by_policy)),
        Gauge("orphans_by_failure", "Orphaned groups by how a pod failed.", _largest("reason", report.by_failure)),
        Gauge("oldest_orphan_age_seconds", "Age of the oldest orphaned group, or 0.", _one(oldest)),
        Gauge("next_due_timestamp_seconds", "When time alone next makes a group an orphan.", _one(due)),
        Gauge("groups_under_notice", "Groups that are under notice.", _one(len(report.under_notice) or None)),
        Gauge("changes", "Orphans and suspects, compared to an earlier plan.", _each("change", changes)),
        Gauge("objects_to_delete", "Objects that the plan deletes.", _one(summary["objects_to_delete"])),
        *_amount_gauges(report, "reclaimable_{}", "the plan frees", [({}, freed)]),
    ]


def _team_gauges(report: Report) -> Iterator[Gauge]:
    teams = _labelled(report.teams)
    yield Gauge("orphans_by_label", "Orphaned groups by label.", [(labels, team.orphaned) for labels, team in teams])
    # Metrics of their own, so that a sum over the totals counts nothing twice.
    yield from _amount_gauges(report, "reclaimable_{}_by_label", "the plan frees, by label", _shares(report.teams))


def _labelled(teams: Mapping[str, Sequence[Team]]) -> list[tuple[dict[str, str], Team]]:
    return [
        ({"label": key, "value": team.value if rank < _MAX_LABEL_VALUES else _OTHERS}, team)
        for key, ranked in teams.items()
        for rank, team in enumerate(ranked)
    ]


def _shares(teams: Mapping[str, Sequence[Team]]) -> list[tuple[dict[str, str], Document]]:
    return [(labels, {**team.reclaimable, "monthly_cost": team.monthly_cost}) for labels, team in _labelled(teams)]


def _amount_gauges(
    report: Report, pattern: str, clause: str, shares: Sequence[tuple[dict[str, str], Document]]
) -> Iterator[Gauge]:
    """Yield a gauge for each resource. `pattern` makes its name, and `clause` ends its help."""
    for key, name, noun in _RECLAIMABLE:
        unit = {"currency": report.currency} if key == "monthly_cost" and report.currency else {}
        samples = [(labels | unit, amounts[key]) for labels, amounts in shares if amounts.get(key) is not None]
        yield Gauge(pattern.format(name), f"{noun} that {clause}.", samples)
    devices = [
        ({**labels, **device}, count)
        for labels, amounts in shares
        for device, count in _largest("device", amounts.get("devices") or {})
    ]
    yield Gauge(pattern.format("devices"), f"Devices that {clause}.", devices)


def _suspect_gauges(report: Report) -> Iterator[Gauge]:
    if not report.is_audit:
        return
    together = held_by(report.suspects)
    held = {**together["holds"], "monthly_cost": together["monthly_cost"]}
    yield Gauge("suspects", "Objects that look like junk, and that no policy takes.", _one(len(report.suspects)))
    yield Gauge("suspects_by_reason", "Suspects by reason.", _largest("reason", report.suspects_by_reason))
    yield from _amount_gauges(report, "suspect_{}", "the suspects hold", [({}, held)])


def _result_gauges(report: Report) -> Iterator[Gauge]:
    # A prediction has metrics of its own, so that no query adds it to what really happened.
    prefix, run = ("predicted", "delete in check mode") if report.check_mode else ("delete", "delete")
    if report.result or report.delete_error:
        yield Gauge(f"{prefix}_success", f"Whether the last {run} succeeded.", _one(not report.delete_error))
    yield Gauge(f"{prefix}_objects", f"Objects by their outcome in the last {run}.", _each("outcome", report.counts))
    name, clause = "predicted_freed_{}" if report.check_mode else "freed_{}", f"the last {run} freed"
    yield from _amount_gauges(report, name, clause, [({}, report.freed)])
    yield from _amount_gauges(report, name + "_by_label", f"{clause}, by label", _shares(report.freed_by_team))


def _one(value: float | None) -> list[Sample]:
    return [] if value is None else [({}, value)]


def _each(label: str, counts: Mapping[str, int]) -> list[Sample]:
    return [({label: name}, count) for name, count in counts.items()]


def _largest(label: str, counts: Mapping[str, int]) -> list[Sample]:
    ranked = enumerate(largest_first(counts))
    return [({label: name if rank < _MAX_LABEL_VALUES else _OTHERS}, count) for rank, (name, count) in ranked]
