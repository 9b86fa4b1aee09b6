# SPDX-License-Identifier: GPL-3.0-or-later
"""A chat message: a few lines of plain text, each of which starts with words of ours."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice

from . import wording
from .amounts import largest_first
from .chat_text import cut, inert
from .report import FailedScan, Report, Title
from .suspects import held_by, path_of, worth

_MAX_LINES = 9
_MAX_LINE = 220
_MAX_LISTED = 3


def render(report: Report) -> str:
    return _message(_lines(report))


def render_failure(failure: FailedScan) -> str:
    return _message([_heading("Scan failed", failure.title), f"Error: {inert(failure.error, _MAX_LINE)}"])


def _lines(report: Report) -> Iterator[str]:
    cluster = report.plan["cluster"]
    yield _heading(wording.headline(report), report.title)
    if report.check_mode and (report.result or report.delete_error):
        yield wording.CHECK_MODE
    if report.delete_error:
        yield f"Error: {inert(report.delete_error, _MAX_LINE)}"
    if report.plan["unlisted"]:
        yield (
            f"Could not be listed: {wording.unseen(report, inert, _MAX_LISTED)}"
            if report.is_audit
            else wording.UNLISTED
        )
    where = inert(cluster.get("context") or cluster["server"].rpartition("://")[2])
    yield f"Scope: cluster {where}; {inert(report.scope, _MAX_LINE)}"
    yield from _suspects(report)
    yield from wording.summary_lines(report, inert, _MAX_LISTED, max_labels=1)


def _suspects(report: Report) -> Iterator[str]:
    """Yield the lines about suspects. They have no remedies, which look-alike characters would break."""
    if not report.suspects:
        return
    reasons = [f"{inert(reason)} {count:,}" for reason, count in largest_first(report.suspects_by_reason)]
    totals = wording.joined(wording.first_of(reasons, _MAX_LISTED), worth(report, held_by(report.suspects), inert))
    yield f"Suspects, which no policy deletes: {totals}"
    largest = [f"{inert(suspect['kind'])} {inert(path_of(suspect))}" for suspect in report.suspects[:_MAX_LISTED]]
    yield f"Largest suspects: {', '.join(largest)}"


def _heading(headline: str, title: Title) -> str:
    return " · ".join([headline, *map(inert, title.names)])


def _message(lines: Iterable[str]) -> str:
    return "".join(cut(line, _MAX_LINE) + "\n" for line in islice(lines, _MAX_LINES))
