# SPDX-License-Identifier: GPL-3.0-or-later
"""One row for each object, for a spreadsheet."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from .report import FailedScan, Report
from .wording import printable

_SCAN_COLUMNS = ("host", "server", "scanned_at")
_GROUP_COLUMNS = ("namespace", "group", "job_id", "state", "reason", "detail", "age_seconds", "namespace_terminating")
_OBJECT_COLUMNS = ("kind", "api_version", "name", "uid", "action", "object_reason", "object_detail")
_OUTCOME_COLUMNS = ("outcome", "outcome_reason", "outcome_detail")
_COLUMNS = (*_SCAN_COLUMNS, *_GROUP_COLUMNS, *_OBJECT_COLUMNS, *_OUTCOME_COLUMNS)

_GROUP_FIELDS = ("namespace", "id", "job_id", "state", "reason", "detail", "age_seconds")
_OBJECT_FIELDS = ("kind", "api_version", "name", "uid", "action", "reason", "detail")

# Where the list separator is a semicolon, a spreadsheet starts a new cell there. Some read full-width signs too.
_FORMULA = re.compile(r'(^|;)(?=[ "]*[-=+@\uff0d\uff1d\uff0b\uff20])')


def render(report: Report) -> str:
    return _table(_rows(report))


def render_failure(failure: FailedScan) -> str:
    row = {"host": failure.title.host, "state": "error", "detail": failure.error}
    return _table([_cells(map(row.get, _COLUMNS))])


def _rows(report: Report) -> Iterator[list[str]]:
    scan = _cells((report.title.host, report.plan["cluster"]["server"], report.plan["scanned_at"]))
    for group in report.plan["groups"]:
        verdict = [*_cells(map(group.get, _GROUP_FIELDS)), "true" if group.get("namespace_terminating") else "false"]
        for obj, outcome in report.objects_of(group):
            yield [*scan, *verdict, *_cells(map(obj.get, _OBJECT_FIELDS)), *_cells(outcome)]


def _cells(values: Iterable[object]) -> list[str]:
    return ["" if value is None else _inert(str(value)) for value in values]


def _inert(text: str) -> str:
    text = printable(text)
    harmless = not text or (text[0].isalnum() and ";" not in text)
    return text if harmless else _FORMULA.sub(r"\1'", text)


def _table(rows: Iterable[Sequence[str]]) -> str:
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(_COLUMNS)
    writer.writerows(rows)
    return output.getvalue()
