# SPDX-License-Identifier: GPL-3.0-or-later
"""The data from which pages/groups.js draws the table of groups."""

from __future__ import annotations

import json
from itertools import starmap

from ...module_utils._errors import printable
from ...module_utils._objects.times import roughly
from ...module_utils._options.scan import STATES
from ...module_utils._plan.schema import Document
from . import wording
from .amounts import money, phrase
from .charts import age_band
from .html_ranking import ranked_groups
from .report import ObjectOutcome, Report, failure_reasons
from .teams import team_name
from .wording import why


def worth_column(report: Report) -> str | None:
    """Return which kind of column shows what the groups hold, if any is needed."""
    if any(money(group.get("monthly_cost")) for group in report.groups):
        return "cost"
    return "holds" if any(phrase(group.get("holds") or {}) for group in report.groups) else None


def table_data(report: Report) -> str:
    """Return the table as JSON.

    Rows are arrays, which halves a large page. They are made as tuples, which the garbage collector soon ignores.
    """
    data = {
        "states": STATES,
        "planned": wording.PLANNED,
        "labelKeys": report.label_keys,
        "worthColumn": worth_column(report),
        "groups": [_group(report, group) for group in ranked_groups(report)],
    }
    return script_data(data)


def script_data(data: object) -> str:
    # No text may close the script element or open a comment in it.
    return json.dumps(data, separators=(",", ":"), check_circular=False).replace("<", "\\u003c")


def _group(report: Report, group: Document) -> tuple[object, ...]:
    """Return a group's row. The values that the page's buttons filter by are made printable, like the buttons."""
    age, cost, reasons = group["age_seconds"], group.get("monthly_cost"), failure_reasons(group)
    return (
        group["id"],
        printable(group["namespace"]),
        group.get("job_id") or "",
        group["state"],
        printable(group["reason"]),
        group["detail"],
        age,
        roughly(age),
        age_band(age),
        int(bool(group.get("namespace_terminating"))),
        tuple(starmap(_object, report.objects_of(group))),
        printable(group.get("policy") or "") if report.has_several_policies else "",
        tuple(printable(team_name(group, key)) for key in report.label_keys),
        phrase(holds) if (holds := group.get("holds")) else "",
        cost or 0,
        money(cost, report.currency, printable),
        wording.due(report, group),
        wording.failures(group) if reasons else "",
        tuple(map(printable, reasons)),
        printable(wording.group_reason(group)) if group.get("rule") else "",
        "new" if report.is_new(group["id"]) else "",
        ", ".join(f"{count:,} {kind}" for kind, count in (group.get("contents") or {}).items()),
    )


def _object(obj: Document, outcome: ObjectOutcome) -> tuple[str, ...]:
    """Return an object's row. It is short unless there is more to say than its action."""
    planned = obj["kind"], obj["name"], obj["action"]
    if not (outcome.name or "reason" in obj or "detail" in obj or "ended" in obj):
        return planned
    fate = wording.spoken(outcome.name), why(outcome.reason, outcome.detail)
    return *planned, why(obj.get("reason"), obj.get("detail")), *fate, wording.ending(obj.get("ended"))
