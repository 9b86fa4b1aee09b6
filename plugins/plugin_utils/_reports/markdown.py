# SPDX-License-Identifier: GPL-3.0-or-later
"""A CI job summary: the headline, what needs attention, then the lists, each cut with a count."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ...module_utils._objects.times import roughly
from ...module_utils._options.scan import STATES
from ...module_utils._plan.schema import Document
from . import wording
from .markdown_blocks import code, document, freed, listing, message, table, tally
from .report import FailedScan, Outcome, Report, Title

_MAX_ORPHANS = 50
_MAX_OTHER_ROWS = 25


def render(report: Report) -> str:
    return document([*_opening(report), *_notes(report), *_figures(report), *_unfinished(report), *_groups(report)])


def render_failure(failure: FailedScan) -> str:
    return document([_heading("Scan failed", failure.title), message("Error:", failure.error)])


def _heading(headline: str, title: Title) -> str:
    return " · ".join([f"## {headline}", *map(code, title.names)])


def _opening(report: Report) -> Iterator[str]:
    cluster = report.plan["cluster"]
    context = f" (context {code(cluster['context'])})" if cluster.get("context") else ""
    yield _heading(wording.headline(report), report.title)
    yield f"Cluster {code(cluster['server'])}{context}, scanned at {code(report.plan['scanned_at'])}."


def _notes(report: Report) -> Iterator[str]:
    if report.check_mode and (report.result or report.delete_error):
        yield f"> **{wording.CHECK_MODE}**"
    if report.delete_error:
        yield message("Error:", report.delete_error)
    if gaps := report.plan["unlisted"]:
        yield f"> **{wording.UNLISTED}** {listing(gaps, _gap)}"
    if report.terminating_namespaces:
        yield f"> **{wording.TERMINATING_NAMESPACES}** {listing(report.terminating_namespaces, code)}"


def _gap(gap: Document) -> str:
    where = "all namespaces" if gap["namespace"] == "*" else code(gap["namespace"])
    return f"{code(gap['kind'])} in {where} ({code(gap['reason'])})"


def _figures(report: Report) -> Iterator[str]:
    summary = report.summary
    lines = {
        "Groups": ", ".join(f"{summary[state]:,} {state}" for state in STATES if summary[state]) or "none in scope",
        "Reclaimable": freed(summary["reclaimable"]),
        "Orphans by reason": tally(summary["by_reason"]),
        "Orphans by namespace": tally(summary["by_namespace"]),
    }
    yield "\n".join(f"- **{label}:** {line}" for label, line in lines.items() if line)


def _unfinished(report: Report) -> Iterator[str]:
    if rows := list(report.rows_of("errors", "blocked", "kept", "terminating")):
        yield "### Would be left" if report.check_mode else "### Left in the cluster"
        yield table(("Group", "Object", "Outcome", "Why"), rows, _unfinished_row, _MAX_OTHER_ROWS)


def _unfinished_row(settled: tuple[Document, Outcome]) -> tuple[str, ...]:
    row, outcome = settled
    why = wording.why(outcome.reason, outcome.detail)
    return code(row["group"]), code(f"{row['kind']} {row['name']}"), wording.spoken(outcome.name), code(why)


def _groups(report: Report) -> Iterator[str]:
    def row(group: Document) -> tuple[str, ...]:
        verdict = (code(group["reason"]), code(group["detail"]), roughly(group["age_seconds"]))
        return code(group["id"]), *verdict, _objects(report, group)

    def row_with_state(group: Document) -> tuple[str, ...]:
        return group["state"], *row(group)

    header = ("Group", "Reason", "Why", "Age", "Objects")
    if report.orphans:
        yield "### Orphaned groups, oldest first"
        yield table(header, report.orphans, row, _MAX_ORPHANS)
    if others := report.groups[len(report.orphans) :]:
        yield f"<details><summary>{wording.counted(len(others), 'other group')}</summary>"
        yield table(("State", *header), others, row_with_state, _MAX_OTHER_ROWS)
        yield "</details>"
    if (omitted := report.summary["groups"] - len(report.groups)) > 0:
        yield f"The scan's `states` option leaves {wording.counted(omitted, 'group')} out of these lists."


def _objects(report: Report, group: Document) -> str:
    fates = Counter(
        wording.spoken(outcome.name) or wording.PLANNED.get(obj["action"], "other")
        for obj, outcome in report.objects_of(group)
    )
    return ", ".join(f"{count:,} {fate}" for fate, count in fates.items())
