# SPDX-License-Identifier: GPL-3.0-or-later
"""A CI job summary: the headline, what needs attention, then the lists, each cut with a count."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._objects.counting import counted
from ...module_utils._objects.times import roughly
from ...module_utils._options.scan import STATES
from ...module_utils._plan.schema import Document
from . import wording
from .amounts import money, phrase
from .markdown_blocks import code, command, document, freed, listing, long_code, message, short_code, table, tally
from .report import FailedScan, ObjectOutcome, Report, Title
from .scope import PolicyRow
from .suspects import WHERE_THE_REST_IS, held_by, labels_of, not_accused, path_of, shortlist, what_to_do, worth
from .teams import Team

_MAX_ORPHANS = 50
_MAX_OTHER_ROWS = 25
_MAX_TEAMS = 10
_MAX_LABELS = 5


def render(report: Report) -> str:
    sections = (
        *(_opening, _notes, _figures, _changes, _unfinished, _spared, _explanations),
        *(_teams, _suspects, _groups, _records, _policies),
    )
    return document(block for section in sections for block in section(report))


def render_failure(failure: FailedScan) -> str:
    return document([_heading("Scan failed", failure.title), message("Error:", failure.error)])


def _heading(headline: str, title: Title) -> str:
    return " · ".join([f"## {headline}", *map(code, title.names)])


def _opening(report: Report) -> Iterator[str]:
    cluster = report.plan["cluster"]
    context = f" (context {code(cluster['context'])})" if cluster.get("context") else ""
    yield _heading(wording.headline(report), report.title)
    if report.dump:
        yield f"Dump {long_code(report.dump['path'])}, judged as at {code(report.plan['scanned_at'])}."
        yield wording.dumped_kinds(report.dump, code)
    else:
        yield f"Cluster {code(cluster['server'])}{context}, scanned at {code(report.plan['scanned_at'])}."
    yield f"Scope: {long_code(report.scope)}"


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
        wording.freed_title(report): freed(report.freed, report.freed.get("monthly_cost"), report.currency),
        **dict(wording.freed_by_team(report, short_code, _MAX_LABELS)),
        "Reclaimable": freed(summary["reclaimable"], summary.get("monthly_cost"), report.currency),
        "Orphans by policy": tally(summary.get("by_policy") or {}) if report.has_several_policies else "",
        "Orphans by reason": tally(summary["by_reason"]),
        "Orphans by namespace": tally(summary["by_namespace"]),
        "Orphans by failure": tally(report.by_failure),
        "Suspects by reason": tally(report.suspects_by_reason),
        "Suspects hold": worth(report, held_by(report.suspects), short_code),
    }
    yield "\n".join(f"- **{label}:** {line}" for label, line in lines.items() if line)


def _changes(report: Report) -> Iterator[str]:
    if report.changes:
        yield "### What has changed"
        yield wording.changes(report, code)
        if new := report.changes["new"]:
            yield table(("New",), new, lambda name: [code(name)], _MAX_OTHER_ROWS)


def _unfinished(report: Report) -> Iterator[str]:
    if rows := list(report.rows_of("errors", "blocked", "kept", "terminating")):
        yield "### Would be left" if report.check_mode else "### Left in the cluster"
        yield table(("Group", "Object", "Outcome", "Why"), rows, _unfinished_row, _MAX_OTHER_ROWS)


def _unfinished_row(settled: tuple[Document, ObjectOutcome]) -> tuple[str, ...]:
    row, outcome = settled
    why = wording.why(outcome.reason, outcome.detail)
    return code(row["group"]), code(f"{row['kind']} {row['name']}"), wording.spoken(outcome.name), code(why)


def _spared(report: Report) -> Iterator[str]:
    def row(pair: tuple[Document, Document]) -> tuple[str, ...]:
        group, obj = pair
        why = wording.why(obj["reason"], obj.get("detail"))
        return code(group["id"]), code(f"{obj['kind']} {obj['name']}"), code(why)

    if rows := [(group, obj) for group in report.groups for obj in report.spared(group)]:
        yield "### Kept, though their group goes"
        yield table(("Group", "Object", "Why"), rows, row, _MAX_OTHER_ROWS)


def _records(report: Report) -> Iterator[str]:
    def row(record: tuple[str, str]) -> tuple[str, str]:
        return code(record[0]), code(record[1], max_bytes=500)

    if report.records:
        yield "### Records"
        yield table(("Group", "Record"), report.records, row, _MAX_OTHER_ROWS)


def _explanations(report: Report) -> Iterator[str]:
    def row(each: Document) -> list[str]:
        why = code(wording.why(each.get("reason"), each.get("detail")), max_bytes=500)
        return [code(each["object"]), code(each.get("group") or ""), short_code(each.get("state") or ""), why]

    if report.explanations:
        yield "### Explanations"
        yield table(("Object", "Group", "State", "Why"), report.explanations, row, _MAX_OTHER_ROWS)


def _teams(report: Report) -> Iterator[str]:
    def row(team: Team) -> tuple[str, ...]:
        oldest = "" if team.oldest is None else roughly(team.oldest)
        gains = (phrase(team.reclaimable, short_code), money(team.monthly_cost, report.currency, short_code))
        return short_code(team.name), f"{team.orphaned:,}", oldest, *gains

    for key, teams in list(report.teams.items())[:_MAX_LABELS]:
        yield f"### By {code(key)}"
        yield table(("Value", "Orphaned", "Oldest", "Reclaimable", "Monthly cost"), teams, row, _MAX_TEAMS)


def _suspects(report: Report) -> Iterator[str]:
    """Yield the section about suspects. It is no table, since a cell cannot hold a code block."""
    yield from filter(None, [not_accused(report.summary)])
    if not (listed := shortlist(report.suspects, _MAX_OTHER_ROWS)):
        return
    yield "### Suspects, largest holdings first"
    yield f"They look like junk, but no policy takes them. {what_to_do(report)}"
    for suspect in listed:
        what = code(f"{suspect['kind']} {path_of(suspect)}", max_bytes=400)
        facts = wording.joined(
            roughly(suspect["age_seconds"]),
            worth(report, suspect, short_code),
            code(labels) if (labels := labels_of(suspect)) else "",
        )
        yield f"Suspect {what} ({facts}): {code(wording.why(suspect['reason'], suspect['detail']), max_bytes=500)}"
        yield command(suspect["remedy"])
    if hidden := len(report.suspects) - len(listed):
        yield f"… and {hidden:,} more. {WHERE_THE_REST_IS}"


def _groups(report: Report) -> Iterator[str]:
    keys = report.label_keys[:_MAX_LABELS]

    def row(group: Document) -> tuple[str, ...]:
        labels = group.get("labels") or {}
        return (
            code(group["id"]),
            short_code(group.get("policy") or "") if report.has_several_policies else "",
            *(short_code(labels.get(key, "")) for key in keys),
            *(code(wording.group_reason(group)), code(group["detail"]), code(wording.failures(group))),
            *(roughly(group["age_seconds"]), wording.due(report, group).removeprefix("due ")),
            phrase(group.get("holds") or {}, short_code),
            *(money(group.get("monthly_cost"), report.currency, short_code), wording.fates(report, group)),
        )

    def row_with_state(group: Document) -> tuple[str, ...]:
        return group["state"], *row(group)

    header = (
        *("Group", "Policy", *map(short_code, keys), "Reason", "Why", "Failed pods"),
        *("Age", "Due", "Holds", "Monthly cost", "Objects"),
    )
    if report.orphans:
        yield "### Orphaned groups, oldest first"
        yield table(header, report.orphans, row, _MAX_ORPHANS)
    if others := report.groups[len(report.orphans) :]:
        yield f"<details><summary>{counted(len(others), 'other group')}</summary>"
        yield table(("State", *header), others, row_with_state, _MAX_OTHER_ROWS)
        yield "</details>"
    if (omitted := report.summary["groups"] - len(report.groups)) > 0:
        yield f"The scan's `states` option leaves {counted(omitted, 'group')} out of these lists."


def _policies(report: Report) -> Iterator[str]:
    def row(policy: PolicyRow) -> tuple[str, ...]:
        return short_code(policy.name), short_code(policy.preset), code(policy.scope)

    if report.has_several_policies:
        yield f"<details><summary>{len(report.policies):,} policies, in order</summary>"
        yield table(("Policy", "Preset", "Scope"), report.policies, row, _MAX_OTHER_ROWS)
        yield "</details>"
