# SPDX-License-Identifier: GPL-3.0-or-later
"""The short report for the console. Without a width, each row is one line."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice

from ...module_utils._delete.entries import RESULT_LISTS
from ...module_utils._errors import printable
from ...module_utils._objects.counting import counted
from ...module_utils._objects.times import roughly
from ...module_utils._options.scan import STATES
from ...module_utils._plan.schema import Document
from . import text_suspects
from .amounts import money, phrase
from .report import FailedScan, Report
from .text_table import table
from .text_wrapping import UNLIMITED, paragraphs
from .wording import (
    due,
    dumped_kinds,
    failures,
    freed_by_team,
    group_reason,
    headline,
    joined,
    newness,
    spoken,
    summary_lines,
    unseen,
    why,
)

_MAX_ROWS = 50
_MAX_AUDIT_ROWS = 10
_MAX_LISTED = 5


def render(report: Report, width: int = UNLIMITED) -> str:
    is_plain_audit = report.is_audit and not (report.result or report.delete_error)
    opening = [f"Audit: {headline(report)}"] if is_plain_audit else _outcome(report)
    lines = paragraphs([*opening, *_source(report)], width)
    settled = set()
    if report.result:
        lines += [*_left_behind(report, width), *_written(report, width)]
        lines += [*_table(("GROUP", "RECORD"), report.records, width), *_backups(report), ""]
        settled = {row["group"] for name in RESULT_LISTS for row in report.result[name]}
    lines += paragraphs(_totals(report), width)
    if is_plain_audit:  # It covers a whole cluster, most of which is at work.
        lines += _verdicts(report, [*report.orphans, *report.under_notice], _MAX_AUDIT_ROWS, width)
    else:
        unsettled = [group for group in report.plan["groups"] if group["id"] not in settled]
        lines += _verdicts(report, unsettled, _MAX_ROWS, width)
    lines += text_suspects.listing(report, width)
    lines += _explanations(report, width)
    # Cluster text must not move the cursor or start a line of its own.
    return "".join(printable(line).rstrip() + "\n" for line in lines)


def render_failure(failure: FailedScan) -> str:
    named = f" for report {failure.title.report}" if failure.title.report else ""
    return printable(f"Scan failed{named}: {failure.error}") + "\n"


def _source(report: Report) -> Iterator[str]:
    cluster = report.plan["cluster"]
    context = f" (context {cluster['context']})" if cluster.get("context") else ""
    named = f", report {report.title.report}" if report.title.report else ""
    source = f"Dump {report.dump['path']}" if report.dump else f"Cluster {cluster['server']}{context}"
    yield f"{source} at {report.plan['scanned_at']}{named}"
    if report.dump:
        yield dumped_kinds(report.dump)
    yield f"Scope: {report.scope}"
    if report.is_audit and report.plan["unlisted"]:
        yield f"Could not be listed, so junk may be missing here: {unseen(report, str, _MAX_LISTED)}"


def _totals(report: Report) -> Iterator[str]:
    summary = report.summary
    counts = ", ".join(f"{summary[state]} {state}" for state in STATES)
    found = f"{counted(summary['groups'], 'group')}: {counts}"
    pending = f"{counted(summary['objects_to_delete'], 'object')} to delete"
    yield f"The scan found {found}" if report.result else f"{found}; {pending}"
    yield from summary_lines(report, str, _MAX_LISTED)
    yield from (f"{title}: {shares}" for title, shares in freed_by_team(report, str, _MAX_LISTED))
    yield from text_suspects.totals(report)


def _outcome(report: Report) -> Iterator[str]:
    counts = report.result["summary"] if report.result else {}
    done = ", ".join(f"{counts[name]} {spoken(name)}" for name in RESULT_LISTS if counts.get(name))
    if report.result or report.delete_error:
        label = "Predicted result" if report.check_mode else "Result"
        protected = report.summary["protected"]
        idle = f"nothing to delete; {counted(protected, 'group')} protected" if protected else "nothing to do"
        yield f"{label}: {done or ('nothing was deleted' if report.delete_error else idle)}"
    if report.delete_error:
        yield f"{'It would fail' if report.check_mode else 'Failed'}: {report.delete_error}"


def _left_behind(report: Report, width: int) -> Iterator[str]:
    rows = [
        (row["group"], f"{row['kind']} {row['name']}", spoken(outcome.name), why(outcome.reason, outcome.detail))
        for row, outcome in report.rows_of("errors", "blocked", "kept", "terminating")
    ]
    return _table(("GROUP", "OBJECT", "RESULT", "WHY"), rows, width)


def _written(report: Report, width: int) -> Iterator[str]:
    planned = {group["id"]: group for group in report.plan["groups"]}
    runs = groupby(
        report.rows_of("deleted", "released", "announced", "withdrawn"), lambda pair: (pair[0]["group"], pair[1].name)
    )
    written = [(group_id, outcome, [row for row, _outcome in pairs]) for (group_id, outcome), pairs in runs]
    rows = []
    for group_id, outcome, objects in written[:_MAX_ROWS]:
        group = planned.get(group_id, {"objects": []})
        reason = _own_reason(group, objects) or joined(
            why(group.get("reason"), group.get("detail")), failures(group), due(report, group)
        )
        reason = joined(reason, _spared(report, group))
        rows.append((group_id, *_facts(report, group), _gone(group, objects), spoken(outcome), reason))
    return _table(("GROUP", *_fact_titles(report), "OBJECTS", "RESULT", "WHY"), rows, width, len(written))


def _backups(report: Report) -> Iterator[str]:
    if report.backups:
        yield from ("", "What went was backed up. To restore it:")
        yield from (f"    kubectl create -f {shlex.quote(path)}" for path in report.backups[:_MAX_LISTED])
    if hidden := len(report.backups[_MAX_LISTED:]):
        yield f"    ... and {counted(hidden, 'more file')} in that folder"


def _gone(group: Document, rows: Sequence[Document]) -> str:
    """List the kinds, then those that only went along. A planned delete reads alike whoever was first."""
    if not (along := [row for row in rows if row.get("reason") == "cascade"]):
        return _kinds(rows)
    planned = {obj.get("uid") for obj in group["objects"] if obj["action"] == "delete"}
    along = [row for row in along if row.get("uid") not in planned]
    own = (row for row in rows if row.get("reason") != "cascade" or row.get("uid") in planned)
    return joined(_kinds(own), f"cascade {_kinds(along)}" if along else "")


def _own_reason(group: Document, rows: Sequence[Document]) -> str:
    """Return why some objects went from a group that stays."""
    written = {(row["kind"], row["name"]) for row in rows}
    gone = (obj for obj in group["objects"] if obj["action"] == "delete" and (obj["kind"], obj["name"]) in written)
    return next((why(obj.get("reason"), obj.get("detail")) for obj in gone if group["state"] != "orphaned"), "")


def _verdicts(report: Report, groups: list[Document], limit: int, width: int) -> Iterator[str]:
    groups.sort(key=lambda group: STATES.index(group["state"]))
    rows = [
        (
            *(group["id"], group["state"], group_reason(group), roughly(group["age_seconds"])),
            *_facts(report, group),
            _actions(group["objects"]),
            joined(group["detail"], failures(group), due(report, group), _spared(report, group)),
        )
        for group in groups[:limit]
    ]
    header = ("GROUP", "STATE", "REASON", "AGE", *_fact_titles(report), "OBJECTS", "DETAIL")
    return _table(header, rows, width, len(groups))


def _spared(report: Report, group: Document) -> str:
    """Say what stays of a group that goes, such as "Secret shared stays (in_use: Pod web)"."""
    spared = report.spared(group)
    named = (f"{obj['kind']} {obj['name']} stays ({why(obj['reason'], obj.get('detail'))})" for obj in spared)
    hidden = len(spared[_MAX_LISTED:])
    return joined(*islice(named, _MAX_LISTED), counted(hidden, "more stays", "more stay") if hidden else "")


def _fact_titles(report: Report) -> list[str]:
    return ["CHANGE", "POLICY", *(_without_domain(key).upper() for key in report.label_keys), "HOLDS", "COST/MONTH"]


def _facts(report: Report, group: Document) -> list[str]:
    labels = group.get("labels") or {}
    return [
        newness(report, group.get("id", "")),
        (group.get("policy") or "") if report.has_several_policies else "",
        *(labels.get(key, "") for key in report.label_keys),
        phrase(group.get("holds") or {}, _without_domain, short=True),
        money(group.get("monthly_cost"), report.currency),
    ]


def _without_domain(name: str) -> str:
    """Return a label's name without its prefix, as kubectl heads its column."""
    return name.rpartition("/")[2]


def _explanations(report: Report, width: int) -> Iterator[str]:
    rows = [
        (each["object"], each.get("group") or "", each.get("state") or "", why(each.get("reason"), each.get("detail")))
        for each in report.explanations
    ]
    return _table(("EXPLAINED", "GROUP", "STATE", "WHY"), rows, width)


def _actions(objects: Sequence[Document]) -> str:
    actions = dict.fromkeys(obj["action"] for obj in objects)
    return "; ".join(f"{action} {_kinds(obj for obj in objects if obj['action'] == action)}" for action in actions)


def _kinds(objects: Iterable[Document]) -> str:
    return ", ".join(kind if n == 1 else f"{n} x {kind}" for kind, n in Counter(obj["kind"] for obj in objects).items())


def _table(header: Sequence[str], rows: Sequence[Sequence[str]], width: int, total: int = 0) -> Iterator[str]:
    if not rows:
        return
    yield ""
    yield from table(header, rows[:_MAX_ROWS], width)
    if (hidden := max(total, len(rows)) - min(len(rows), _MAX_ROWS)) > 0:
        yield f"... and {hidden} more"
