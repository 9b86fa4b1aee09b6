# SPDX-License-Identifier: GPL-3.0-or-later
"""An audit's suspects on the console. A remedy has a line to itself, so that it can be copied whole."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._objects.times import roughly
from .amounts import largest_first
from .report import Report
from .suspects import NEVER_DELETED, WHERE_THE_REST_IS, held_by, path_of, shortlist, worth
from .wording import first_of, joined, why

_MAX_SUSPECTS = 10


def totals(report: Report) -> Iterator[str]:
    if counts := largest_first(report.suspects_by_reason):
        yield f"Suspects by reason: {first_of([f'{reason} {count:,}' for reason, count in counts], _MAX_SUSPECTS)}"
    if held := worth(held_by(report.suspects)):
        yield f"Suspects hold: {held}"


def listing(report: Report) -> Iterator[str]:
    if not (listed := shortlist(report.suspects, _MAX_SUSPECTS)):
        return
    yield from ("", "Suspects look like junk, but no policy takes them. The largest holdings come first.")
    yield NEVER_DELETED
    first_with: dict[str, int] = {}
    for number, suspect in enumerate(listed, 1):
        facts = joined(roughly(suspect["age_seconds"]), worth(suspect))
        first = first_with.setdefault(suspect["remedy"], number)
        yield ""
        yield f"{number:2}. {suspect['kind']} {path_of(suspect)} ({facts})"
        yield f"    {why(suspect['reason'], suspect['detail'])}"
        yield f"    {suspect['remedy']}" if first == number else f"    The command of {first} covers it too."
    if hidden := len(report.suspects) - len(listed):
        yield from ("", f"... and {hidden:,} more. {WHERE_THE_REST_IS}")
