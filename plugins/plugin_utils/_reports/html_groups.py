# SPDX-License-Identifier: GPL-3.0-or-later
"""The data from which pages/groups.js draws the table of groups."""

from __future__ import annotations

import json

from ...module_utils._objects.times import roughly
from ...module_utils._options.scan import STATES
from ...module_utils._plan.schema import Document
from . import wording
from .amounts import money, phrase
from .charts import age_band
from .report import Report, failure_reasons
from .teams import team_name
from .wording import printable, why


def worth_column(report: Report) -> str | None:
    """Which kind of column shows what the groups hold, if any is needed."""
    if any(money(group.get("monthly_cost")) for group in report.groups):
        return "cost"
    return "holds" if any(phrase(group.get("holds") or {}) for group in report.groups) else None


def table_data(report: Report) -> str:
    """Rows are arrays, which halves a large page."""
    data = {
        "states": STATES,
        "planned": wording.PLANNED,
        "labelKeys": report.label_keys,
        "worthColumn": worth_column(report),
        "groups": [_group(report, group) for group in report.groups],
    }
    # No text may close the script element or open a comment in it.
    return json.dumps(data, separators=(",", ":"), check_circular=False).replace("<", "\\u003c")


def _group(report: Report, group: Document) -> list[object]:
    """What the page's buttons filter by is made printable, as their values are."""
    objects = [
        [
            *(obj["kind"], obj["name"], obj["action"], why(obj.get("reason"), obj.get("detail"))),
            *(wording.spoken(outcome.name), why(outcome.reason, outcome.detail), wording.ending(obj.get("ended"))),
        ]
        for obj, outcome in report.objects_of(group)
    ]
    age, cost, reasons = group["age_seconds"], group.get("monthly_cost"), failure_reasons(group)
    return [
        *(group["id"], printable(group["namespace"]), group.get("job_id") or "", group["state"]),
        *(printable(group["reason"]), group["detail"], age, roughly(age), age_band(age)),
        *(int(bool(group.get("namespace_terminating"))), objects),
        printable(group.get("policy") or "") if report.has_several_policies else "",
        [printable(team_name(group, key)) for key in report.label_keys],
        *(phrase(group.get("holds") or {}), cost or 0, money(cost), wording.due(report, group)),
        *(wording.failures(group) if reasons else "", list(map(printable, reasons))),
    ]
