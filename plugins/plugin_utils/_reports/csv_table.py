# SPDX-License-Identifier: GPL-3.0-or-later
"""One row for each object, for a spreadsheet. New columns go at the end, before those of the labels."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from ...module_utils._plan.schema import Document
from .amounts import RESOURCES, devices
from .report import FailedScan, Report
from .wording import printable

_SCAN_COLUMNS = ("host", "server", "scanned_at")
_GROUP_COLUMNS = ("namespace", "group", "job_id", "state", "reason", "detail", "age_seconds", "namespace_terminating")
_OBJECT_COLUMNS = ("kind", "api_version", "name", "uid", "action", "object_reason", "object_detail")
_OUTCOME_COLUMNS = ("outcome", "outcome_reason", "outcome_detail")
_POLICY_COLUMNS = ("report", "scope", "policy", "due_at")
_AMOUNT_COLUMNS = (*(f"holds_{each.key}" for each in RESOURCES), "holds_devices", "device_names", "monthly_cost")
_ENDED_COLUMNS = ("ended_reason", "ended_exit_code", "ended_node")
_COLUMNS = (
    *(*_SCAN_COLUMNS, *_GROUP_COLUMNS, *_OBJECT_COLUMNS, *_OUTCOME_COLUMNS),
    *(*_POLICY_COLUMNS, *_AMOUNT_COLUMNS, *_ENDED_COLUMNS),
)

_GROUP_FIELDS = ("namespace", "id", "job_id", "state", "reason", "detail", "age_seconds")
_OBJECT_FIELDS = ("kind", "api_version", "name", "uid", "action", "reason", "detail")
_ENDED_FIELDS = ("reason", "exit_code", "node")

# Where the list separator is a semicolon, a spreadsheet starts a new cell there. Some read full-width signs too.
_FORMULA = re.compile(r'(^|;)(?=[ "]*[-=+@\uff0d\uff1d\uff0b\uff20])')


def render(report: Report) -> str:
    return _table([*_COLUMNS, *_cells(f"label:{key}" for key in report.label_keys)], _rows(report))


def render_failure(failure: FailedScan) -> str:
    row = {"host": failure.title.host, "report": failure.title.report, "state": "error", "detail": failure.error}
    return _table(_COLUMNS, [_cells(map(row.get, _COLUMNS))])


def _rows(report: Report) -> Iterator[list[str]]:
    scan = _cells((report.title.host, report.plan["cluster"]["server"], report.plan["scanned_at"]))
    scope = _cells((report.title.report, report.scope))
    no_amounts, not_ended = [""] * len(_AMOUNT_COLUMNS), [""] * len(_ENDED_COLUMNS)
    for group in report.plan["groups"]:
        verdict = [*_cells(map(group.get, _GROUP_FIELDS)), "true" if group.get("namespace_terminating") else "false"]
        policy = _cells((group.get("policy"), group.get("due_at")))
        labels = _cells(map((group.get("labels") or {}).get, report.label_keys))
        amounts = _amounts(group)
        for obj, outcome in report.objects_of(group):
            ended = _cells(map(obj["ended"].get, _ENDED_FIELDS)) if obj.get("ended") else not_ended
            fate = _cells((*map(obj.get, _OBJECT_FIELDS), *outcome))
            yield [*scan, *verdict, *fate, *scope, *policy, *amounts, *ended, *labels]
            amounts = no_amounts  # Once for each group, so that a column can be summed.


def _amounts(group: Document) -> list[str]:
    holds = group.get("holds") or {}
    held = devices(holds)
    count, names = sum(count for _name, count in held), " ".join(f"{name}={count}" for name, count in held)
    return _cells((*(holds.get(each.key) for each in RESOURCES), count or None, names, group.get("monthly_cost")))


def _cells(values: Iterable[object]) -> list[str]:
    return [
        "" if value is None or value == "" else _inert(value) if isinstance(value, str) else str(value)
        for value in values
    ]


def _inert(text: str) -> str:
    harmless = text[0].isalnum() and ";" not in text and text.isprintable()
    return text if harmless else _FORMULA.sub(r"\1'", printable(text))


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(rows)
    return output.getvalue()
