# SPDX-License-Identifier: GPL-3.0-or-later
"""Gauges for node_exporter's textfile collector. However large the cluster, the number of series is bounded."""

from __future__ import annotations

import typing as t
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from ...module_utils._objects.times import parse_time
from ...module_utils._options.scan import STATES
from .report import FailedScan, Report, Title
from .wording import largest_first, printable

_MAX_LABEL_VALUES = 20
_MAX_LABEL_LENGTH = 253
_OTHERS = "_other"  # No namespace, reason or device can have this name.


class Gauge(t.NamedTuple):
    name: str
    help: str
    value: float | Mapping[str, int]
    label: str = ""


def render(report: Report) -> str:
    return _exposition([_scan_success(True), *_plan_gauges(report), *_result_gauges(report)], report.title)


def render_failure(failure: FailedScan) -> str:
    return f"# Scan failed: {printable(failure.error)}\n" + _exposition([_scan_success(False)], failure.title)


def _scan_success(success: bool) -> Gauge:
    return Gauge("scan_success", "Whether the last scan succeeded.", int(success))


def _plan_gauges(report: Report) -> list[Gauge]:
    plan, summary, freed = report.plan, report.summary, report.summary["reclaimable"]
    oldest = report.orphans[0]["age_seconds"] if report.orphans else 0
    return [
        Gauge("scan_timestamp_seconds", "When the scan began.", int(parse_time(plan["scanned_at"]))),
        Gauge("unlisted_kinds", "Pairs of namespace and kind that could not be listed.", len(plan["unlisted"])),
        Gauge("groups", "Groups by state.", {state: summary[state] for state in STATES}, "state"),
        Gauge("orphans_by_reason", "Orphaned groups by reason.", _bounded(summary["by_reason"]), "reason"),
        Gauge("orphans_by_namespace", "Orphaned groups by namespace.", _bounded(summary["by_namespace"]), "namespace"),
        Gauge("oldest_orphan_age_seconds", "Age of the oldest orphaned group, or 0.", oldest),
        Gauge("objects_to_delete", "Objects that the plan deletes.", summary["objects_to_delete"]),
        Gauge("reclaimable_cpu_cores", "CPU that the plan frees.", freed["cpu"]),
        Gauge("reclaimable_memory_bytes", "Memory that the plan frees.", freed["memory_bytes"]),
        Gauge("reclaimable_devices", "Devices that the plan frees.", _bounded(freed["devices"]), "device"),
        Gauge("reclaimable_node_ports", "Node ports that the plan frees.", freed["node_ports"]),
        Gauge("reclaimable_load_balancers", "Load balancers that the plan frees.", freed["load_balancers"]),
    ]


def _result_gauges(report: Report) -> Iterator[Gauge]:
    # A prediction has metrics of its own, so that no query adds it to what really happened.
    prefix, run = ("predicted", "delete in check mode") if report.check_mode else ("delete", "delete")
    if report.result or report.delete_error:
        yield Gauge(f"{prefix}_success", f"Whether the last {run} succeeded.", int(not report.delete_error))
    yield Gauge(f"{prefix}_objects", f"Objects by their outcome in the last {run}.", report.counts, "outcome")


def _bounded(counts: Mapping[str, int]) -> Mapping[str, int]:
    # Summed, because two names may be equal once cleaned, and a repeated series fails the whole scrape.
    series: Counter[str] = Counter()
    for rank, (name, count) in enumerate(largest_first(counts)):
        series[printable(name)[:_MAX_LABEL_LENGTH] if rank < _MAX_LABEL_VALUES else _OTHERS] += count
    return series


def _exposition(gauges: Iterable[Gauge], title: Title) -> str:
    common = [_label(name, value) for name, value in (("host", title.host), ("report", title.report)) if value]
    lines = []
    for gauge in gauges:
        if isinstance(gauge.value, Mapping):
            samples = [([*common, _label(gauge.label, key)], float(count)) for key, count in gauge.value.items()]
        else:
            samples = [(common, float(gauge.value))]
        name = f"kubesweep_{gauge.name}"
        if samples:
            lines += [f"# HELP {name} {gauge.help}", f"# TYPE {name} gauge"]
        for labels, value in samples:
            selector = "{" + ",".join(labels) + "}" if labels else ""
            lines.append(f"{name}{selector} {repr(value).removesuffix('.0')}")
    return "\n".join(lines) + "\n"


def _label(name: str, value: str) -> str:
    escaped = printable(value).replace("\\", "\\\\").replace('"', '\\"')
    return f'{name}="{escaped}"'
