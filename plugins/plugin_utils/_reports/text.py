# SPDX-License-Identifier: GPL-3.0-or-later
"""The short report for the console. Cluster text comes last in a row, where no escaping can shift a column."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from ...module_utils._delete.entries import RESULT_LISTS
from ...module_utils._objects.times import roughly
from ...module_utils._options.scan import STATES
from ...module_utils._plan.schema import Document
from .report import Report
from .wording import printable, scope, spoken, why

_MAX_ROWS = 50


def render(report: Report) -> str:
    cluster, summary = report.plan["cluster"], report.summary
    context = f" (context {cluster['context']})" if cluster.get("context") else ""
    named = f", report {report.title.report}" if report.title.report else ""
    lines = [*_outcome(report), f"Cluster {cluster['server']}{context} at {report.plan['scanned_at']}{named}"]
    if isinstance(settings := report.plan.get("settings"), Mapping):
        lines.append(f"Scope: {scope(settings)}")
    settled = set()
    if report.result:
        lines += [*_left_behind(report), *_gone(report), ""]
        settled = {row["group"] for name in RESULT_LISTS for row in report.result[name]}
    counts = ", ".join(f"{summary[state]} {state}" for state in STATES)
    lines.append(f"{summary['groups']} groups: {counts}; {summary['objects_to_delete']} objects to delete")
    lines += _verdicts([group for group in report.plan["groups"] if group["id"] not in settled])
    # Cluster text must not move the cursor or start a line of its own.
    return "".join(printable(line).rstrip() + "\n" for line in lines)


def _outcome(report: Report) -> Iterator[str]:
    counts = report.result["summary"] if report.result else {}
    done = ", ".join(f"{counts[name]} {spoken(name)}" for name in RESULT_LISTS if counts.get(name))
    if report.result or report.delete_error:
        label = "Predicted result" if report.check_mode else "Result"
        yield f"{label}: {done or ('nothing was deleted' if report.delete_error else 'nothing to do')}"
    if report.delete_error:
        yield f"{'It would fail' if report.check_mode else 'Failed'}: {report.delete_error}"


def _left_behind(report: Report) -> Iterator[str]:
    rows = [
        (row["group"], f"{row['kind']} {row['name']}", spoken(outcome.name), why(outcome.reason, outcome.detail))
        for row, outcome in report.rows_of("errors", "blocked", "kept", "terminating")
    ]
    return _table(("GROUP", "OBJECT", "RESULT", "WHY"), rows)


def _gone(report: Report) -> Iterator[str]:
    reasons = {group["id"]: why(group["reason"], group["detail"]) for group in report.plan["groups"]}
    runs = groupby(report.rows_of("deleted", "released"), lambda pair: (pair[0]["group"], pair[1].name))
    rows = [
        (group, _kinds(row for row, _outcome in pairs), spoken(outcome), reasons.get(group, ""))
        for (group, outcome), pairs in runs
    ]
    return _table(("GROUP", "OBJECTS", "RESULT", "WHY"), rows)


def _verdicts(groups: list[Document]) -> Iterator[str]:
    groups.sort(key=lambda group: STATES.index(group["state"]))
    rows = [
        (
            *(group["id"], group["state"], group["reason"], roughly(group["age_seconds"])),
            *(_actions(group["objects"]), group["detail"]),
        )
        for group in groups[:_MAX_ROWS]
    ]
    return _table(("GROUP", "STATE", "REASON", "AGE", "OBJECTS", "DETAIL"), rows, len(groups))


def _actions(objects: Sequence[Document]) -> str:
    actions = dict.fromkeys(obj["action"] for obj in objects)
    return "; ".join(f"{action} {_kinds(obj for obj in objects if obj['action'] == action)}" for action in actions)


def _kinds(objects: Iterable[Document]) -> str:
    return ", ".join(kind if n == 1 else f"{n} x {kind}" for kind, n in Counter(obj["kind"] for obj in objects).items())


def _table(header: Sequence[str], rows: Sequence[Sequence[str]], total: int = 0) -> Iterator[str]:
    if not rows:
        return
    yield ""
    shown = [header, *rows[:_MAX_ROWS]]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    for row in shown:
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))
    if (hidden := max(total, len(rows)) - _MAX_ROWS) > 0:
        yield f"... and {hidden} more"
