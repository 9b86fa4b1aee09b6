# SPDX-License-Identifier: GPL-3.0-or-later
"""The data that pages/suspects.js reads."""

from __future__ import annotations

from ...module_utils._errors import printable
from ...module_utils._objects.times import roughly
from ...module_utils._plan.changes import suspect_id
from ...module_utils._plan.schema import Document
from .html_groups import script_data
from .report import Report
from .suspects import labels_of, path_of, worth
from .wording import joined


def suspect_data(report: Report) -> str:
    return script_data([_row(report, suspect) for suspect in report.suspects])


def _row(report: Report, suspect: Document) -> tuple[str, ...]:
    what = suspect["kind"], path_of(suspect), suspect["reason"], joined(suspect["detail"], labels_of(suspect))
    age, change = roughly(suspect["age_seconds"]), "new" if report.is_new(suspect_id(suspect)) else ""
    return tuple(map(printable, (*what, age, worth(report, suspect), suspect["remedy"], change)))
