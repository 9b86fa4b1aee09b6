# SPDX-License-Identifier: GPL-3.0-or-later
"""One row for each object, for a spreadsheet. New columns go at the end, before those of the labels."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from ...module_utils._errors import printable
from ...module_utils._plan.changes import suspect_id
from ...module_utils._plan.schema import Document
from .amounts import RESOURCES, devices
from .report import FailedScan, Report

_SCAN_COLUMNS = ("host", "server", "scanned_at")
_GROUP_COLUMNS = ("namespace", "group", "job_id", "state", "reason", "detail", "age_seconds", "namespace_terminating")
_OBJECT_COLUMNS = ("kind", "api_version", "name", "uid", "action", "object_reason", "object_detail")
_OUTCOME_COLUMNS = ("outcome", "outcome_reason", "outcome_detail")
_POLICY_COLUMNS = ("report", "scope", "policy", "due_at")
_AMOUNT_COLUMNS = (*(f"holds_{each.key}" for each in RESOURCES), "holds_devices", "device_names", "monthly_cost")
_ENDED_COLUMNS = ("ended_reason", "ended_exit_code", "ended_node")
_COLUMNS = (
    *(*_SCAN_COLUMNS, *_GROUP_COLUMNS, *_OBJECT_COLUMNS, *_OUTCOME_COLUMNS),
    *(*_POLICY_COLUMNS, *_AMOUNT_COLUMNS, *_ENDED_COLUMNS, "rule"),
)
# Columns of their own, so that no sum or count over those of the groups takes in a suspect.
_SUSPECT_COLUMNS = (*(f"suspect_{name}" for name in ("reason", "detail", "age_seconds", *_AMOUNT_COLUMNS)), "remedy")

_GROUP_FIELDS = ("namespace", "id", "job_id", "state", "reason", "detail", "age_seconds")
_OBJECT_FIELDS = ("kind", "api_version", "name", "uid", "action", "reason", "detail")
_HOLDS_FIELDS = tuple(each.key for each in RESOURCES)
_ENDED_FIELDS = ("reason", "exit_code", "node")

# Where the list separator is a semicolon, a spreadsheet starts a new cell there. Some read full-width signs too.
_FORMULA = re.compile(r'(^|;)(?=[ "]*[-=+@\uff0d\uff1d\uff0b\uff20])')


def render(report: Report) -> str:
    columns = (*_COLUMNS, *_optional(report, ""), *(f"label:{key}" for key in report.label_keys))
    if not report.is_audit:
        return "\n".join([_cells(columns), *_rows(report), ""])
    no_suspect = "," * len(_SUSPECT_COLUMNS)
    rows = (row + no_suspect for row in _rows(report))
    return "\n".join([_cells((*columns, *_SUSPECT_COLUMNS)), *rows, *_audit_rows(report, columns), ""])


def render_failure(failure: FailedScan) -> str:
    row = {"host": failure.title.host, "report": failure.title.report, "state": "error", "detail": failure.error}
    return f"{_cells(_COLUMNS)}\n{_cells(map(row.get, _COLUMNS))}\n"


def _optional(report: Report, name: str) -> dict[str, str | None]:
    """Return the cells, for the group or suspect of that id, in the columns that only some plans have."""
    return {
        **({"currency": report.currency} if report.currency else {}),
        **({"change": report.change_of.get(name)} if report.changes else {}),
    }


def _rows(report: Report) -> Iterator[str]:
    """Yield the rows of the objects.

    Most of a row repeats the one before. The csv module would quote all of that again, and take twice as long.
    """
    scan = _cells((report.title.host, report.plan["cluster"]["server"], report.plan["scanned_at"]))
    scope = _cells((report.title.report, report.steady_scope))
    no_amounts, not_ended, no_outcome = (
        _cells(None for _column in columns) for columns in (_AMOUNT_COLUMNS, _ENDED_COLUMNS, _OUTCOME_COLUMNS)
    )
    for group in report.plan["groups"]:
        verdict = _cells((*map(group.get, _GROUP_FIELDS), "true" if group.get("namespace_terminating") else "false"))
        policy = _cells((group.get("policy"), group.get("due_at")))
        labels = "".join(f",{_cells([(group.get('labels') or {}).get(key)])}" for key in report.label_keys)
        amounts, rule = _amounts(group), _cells([group.get("rule"), *_optional(report, group["id"]).values()])
        for obj, outcome in report.objects_of(group):
            planned = _cells(map(obj.get, _OBJECT_FIELDS))
            fate = _cells(outcome) if outcome.name else no_outcome
            ended = _cells(map(obj["ended"].get, _ENDED_FIELDS)) if obj.get("ended") else not_ended
            yield f"{scan},{verdict},{planned},{fate},{scope},{policy},{amounts},{ended},{rule}{labels}"
            amounts = no_amounts  # Once for each group, so that a column can be summed.


def _audit_rows(report: Report, columns: Sequence[str]) -> Iterator[str]:
    """Yield the rows of the suspects, and then of what could not be listed."""
    scan = {"host": report.title.host, "server": report.plan["cluster"]["server"], "report": report.title.report}
    scan |= {"scanned_at": report.plan["scanned_at"], "scope": report.steady_scope}
    for suspect in report.suspects:
        row = {**scan, "state": "suspect", **{key: suspect.get(key) for key in ("namespace", "kind", "name")}}
        row |= {f"label:{key}": value for key, value in (suspect.get("labels") or {}).items()}
        row |= _optional(report, suspect_id(suspect))
        why = _cells((suspect["reason"], suspect["detail"], suspect["age_seconds"]))
        yield f"{_cells(map(row.get, columns))},{why},{_amounts(suspect)},{_text(suspect['remedy'])}"
    for gap in report.plan["unlisted"]:
        row = {**scan, "state": "unlisted", "namespace": gap["namespace"], "kind": gap["kind"], "detail": gap["reason"]}
        yield _cells(map(row.get, (*columns, *_SUSPECT_COLUMNS)))


def _amounts(group: Document) -> str:
    holds = group.get("holds") or {}
    count = names = None
    if held := devices(holds):
        count, names = sum(n for _name, n in held), " ".join(f"{name}={n}" for name, n in held)
    return _cells((*map(holds.get, _HOLDS_FIELDS), count, names, group.get("monthly_cost")))


def _cells(values: Iterable[object]) -> str:
    return ",".join(
        ["" if value is None else _text(value) if isinstance(value, str) else str(value) for value in values]
    )


def _text(text: str) -> str:
    if not (text[:1].isalnum() and ";" not in text and text.isprintable()):
        text = _FORMULA.sub(r"\1'", printable(text))
    # No line break is left, so only these two need quotes.
    return '"' + text.replace('"', '""') + '"' if "," in text or '"' in text else text
