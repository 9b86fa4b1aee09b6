# SPDX-License-Identifier: GPL-3.0-or-later
"""The short table for the console."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from ...module_utils._objects.times import roughly
from ...module_utils._options.scan import STATES
from ...module_utils._plan.schema import Document
from .report import explanation
from .wording import printable

_MAX_ROWS = 50
_WORTH_A_LINE = ("errors", "blocked", "kept", "terminating")


def render(plan: Document, result: Document | None, *, check_mode: bool = False) -> str:
    lines = [*_plan_lines(plan), *(("", *_result_lines(result, check_mode)) if result else ())]
    # Cluster text must not move the cursor or start a line of its own.
    return "".join(printable(line).rstrip() + "\n" for line in lines)


def _plan_lines(plan: Document) -> Iterator[str]:
    cluster, summary = plan["cluster"], plan["summary"]
    context = f" (context {cluster['context']})" if cluster.get("context") else ""
    yield f"Cluster {cluster['server']}{context} at {plan['scanned_at']}"
    counts = ", ".join(f"{summary[state]} {state}" for state in STATES)
    yield f"{summary['groups']} groups: {counts}; {summary['objects_to_delete']} objects to delete"
    groups = sorted(plan["groups"], key=lambda group: STATES.index(group["state"]))
    rows = [
        (group["id"], group["state"], group["reason"], roughly(group["age_seconds"]), _objects(group["objects"]))
        for group in groups[:_MAX_ROWS]
    ]
    yield from _table(("GROUP", "STATE", "REASON", "AGE", "OBJECTS"), rows, len(groups))


def _objects(objects: Sequence[Document]) -> str:
    phrases = []
    for action in dict.fromkeys(obj["action"] for obj in objects):
        kinds = Counter(obj["kind"] for obj in objects if obj["action"] == action)
        phrases.append(f"{action} " + ", ".join(kind if n == 1 else f"{n} x {kind}" for kind, n in kinds.items()))
    return "; ".join(phrases)


def _result_lines(result: Document, check_mode: bool) -> Iterator[str]:
    yield ("Predicted result: " if check_mode else "Result: ") + (
        ", ".join(f"{count} {name}" for name, count in result["summary"].items() if count) or "nothing to do"
    )
    entries = [(name, entry) for name in _WORTH_A_LINE for entry in result[name]]
    rows = [
        (entry["group"], f"{entry['kind']} {entry['name']}", name, explanation(entry))
        for name, entry in entries[:_MAX_ROWS]
    ]
    yield from _table(("GROUP", "OBJECT", "RESULT", "WHY"), rows, len(entries))


def _table(header: Sequence[str], rows: Sequence[Sequence[str]], total: int) -> Iterator[str]:
    if not rows:
        return
    yield ""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, *rows):
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))
    if total > len(rows):
        yield f"... and {total - len(rows)} more"
