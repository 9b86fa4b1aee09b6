# SPDX-License-Identifier: GPL-3.0-or-later
"""A chat message: a few lines of plain text, each of which starts with words of ours."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from . import wording
from .chat_text import cut, inert
from .report import FailedScan, Report, Title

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
        yield wording.UNLISTED
    where = inert(cluster.get("context") or cluster["server"].rpartition("://")[2])
    yield f"Scope: cluster {where}; {inert(report.scope, _MAX_LINE)}"
    yield from wording.summary_lines(report, inert, _MAX_LISTED, max_labels=1)


def _heading(headline: str, title: Title) -> str:
    return " · ".join([headline, *map(inert, title.names)])


def _message(lines: Iterable[str]) -> str:
    return "".join(cut(line, _MAX_LINE) + "\n" for line in lines)
