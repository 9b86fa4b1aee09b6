# SPDX-License-Identifier: GPL-3.0-or-later
"""The phrases and figures that the formats share."""

from __future__ import annotations

import typing as t
from collections.abc import Mapping

from ...module_utils._plan.schema import Document
from .fleet import Fleet, Host
from .report import Report

CHECK_MODE = "Check mode: this is a prediction. Nothing in the cluster was changed."
UNLISTED = "Some kinds could not be listed, so this report may miss objects."
TERMINATING_NAMESPACES = "These namespaces are being deleted, and their groups may be what holds them up:"
PLANNED = {
    "delete": "to delete",
    "cascade": "to go with an owner",
    "release": "to release",
    "wait": "to wait for",
    "keep": "to keep",
}
_SPOKEN = {
    "absent": "already gone",
    "errors": "failed",
    "would_delete": "would be deleted",
    "would_release": "would be released",
    "would_keep": "would be kept",
    "would_block": "would be blocked",
}


class Figure(t.NamedTuple):
    label: str
    amount: str


def printable(text: str) -> str:
    """Cluster text must not start a line, reverse its neighbours or fail to encode."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def largest_first(counts: Mapping[str, int]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))


def scope(settings: Document) -> str:
    """What a scan looked at."""

    def listed(name: str) -> str:
        entries = value if isinstance(value := settings.get(name), list) else []
        return ", ".join(map(str, entries[:10])) + (f" and {len(entries) - 10} more" if entries[10:] else "")

    if settings.get("all_namespaces"):
        where = "all namespaces" + (f" but {left_out}" if (left_out := listed("exclude_namespaces")) else "")
    else:
        where = f"namespace{'s' if ', ' in listed('namespaces') else ''} {listed('namespaces')}"
    selectors = listed("label_selectors")
    return f"{where}; preset {settings.get('preset') or 'none'}" + (f"; selectors {selectors}" if selectors else "")


def headline(report: Report) -> str:
    summary = report.summary
    found = _orphans(summary["orphaned"])
    if report.delete_error:
        return f"Cleanup {'would fail' if report.check_mode else 'failed'}: {found.lower()}{_done(report.counts)}"
    if report.result:
        return found + (_done(report.counts) or ", nothing to do")
    if summary["objects_to_delete"]:
        return f"{found}, {counted(summary['objects_to_delete'], 'object')} to delete"
    return found


def fleet_headline(fleet: Fleet) -> str:
    scanned, failed = fleet.scanned, fleet.failed
    found = f"{_orphans(sum(host.orphaned for host in scanned))} in {counted(len(scanned), 'cluster')}"
    if not failed:
        return found
    failures = f"{len(failed):,} of {counted(len(fleet.hosts), 'host')} failed"
    return f"{failures}; {found.lower()}" if scanned else failures


def host_result(fleet: Fleet, host: Host) -> str:
    if not host.result:
        return "" if host.error else "report only"
    return outcomes(fleet.counts_of(host)) or ("" if host.error else "nothing to do")


def _orphans(count: int) -> str:
    return counted(count, "orphaned group") if count else "No orphaned groups"


def _done(counts: Mapping[str, int]) -> str:
    phrase = outcomes(counts)
    return f"; {phrase}" if phrase else ""


def outcomes(counts: Mapping[str, int]) -> str:
    """Such as "8 objects deleted, 1 kept"."""
    phrases: list[str] = []
    for name, count in counts.items():
        if count:
            phrases.append(f"{count:,} {spoken(name)}" if phrases else f"{counted(count, 'object')} {spoken(name)}")
    return ", ".join(phrases)


def spoken(outcome: str) -> str:
    return _SPOKEN.get(outcome) or outcome.replace("_", " ")


def why(reason: str | None, detail: str | None) -> str:
    return f"{reason}: {detail}" if reason and detail else reason or detail or ""


def capacity(reclaimable: Document) -> list[Figure]:
    """All but the devices, whose names come from the cluster."""
    return [
        Figure("CPU cores", f"{reclaimable['cpu']:,.3f}".rstrip("0").rstrip(".")),
        Figure("Memory", _binary_size(reclaimable["memory_bytes"])),
        Figure("Node ports", f"{reclaimable['node_ports']:,}"),
        Figure("Load balancers", f"{reclaimable['load_balancers']:,}"),
    ]


def _binary_size(count: int) -> str:
    units = ("B", "KiB", "MiB", "GiB", "TiB", "PiB")
    power = min(max(count.bit_length() - 1, 0) // 10, len(units) - 1)
    return f"{count / 1024**power:,.1f}".removesuffix(".0") + f" {units[power]}"
