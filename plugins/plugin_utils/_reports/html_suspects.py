# SPDX-License-Identifier: GPL-3.0-or-later
"""The data that pages/suspects.js reads."""

from __future__ import annotations

from ...module_utils._objects.times import roughly
from ...module_utils._plan.schema import Document
from .html_groups import script_data
from .report import Report
from .suspects import path_of, worth
from .wording import printable


def suspect_data(report: Report) -> str:
    return script_data([_row(suspect) for suspect in report.suspects])


def _row(suspect: Document) -> tuple[str, ...]:
    what = suspect["kind"], path_of(suspect), suspect["reason"], suspect["detail"]
    return tuple(map(printable, (*what, roughly(suspect["age_seconds"]), worth(suspect), suspect["remedy"])))
