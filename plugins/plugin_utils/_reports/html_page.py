# SPDX-License-Identifier: GPL-3.0-or-later
"""Self-contained pages, from the templates, styles and script in pages/."""

from __future__ import annotations

import base64
import hashlib
import json
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ...module_utils._objects.times import roughly
from ...module_utils._options.scan import STATES
from ...module_utils._plan.schema import Document
from . import wording
from .charts import age_band, charts
from .fleet import Fleet
from .report import FailedScan, Report

_PAGES = Path(__file__).with_name("pages")


def render(report: Report) -> str:
    return _page("report", _asset("groups.js"), report=report, charts=charts(report), data=_table_data(report))


def render_failure(failure: FailedScan) -> str:
    return _page("failure", failure=failure)


def render_index(fleet: Fleet) -> str:
    return _page("index", fleet=fleet)


def _page(template: str, script: str = "", **values: object) -> str:
    style = _asset("page.css")
    # Should escaping ever fail, the browser still runs nothing else and fetches nothing.
    policy = f"default-src 'none'; base-uri 'none'; form-action 'none'; style-src {_digest(style)}"
    if script:
        policy += f"; script-src {_digest(script)}"
    page = _environment().get_template(f"{template}.html.j2")
    return page.render(values, style=style, script=script, policy=policy, wording=wording, states=STATES)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_PAGES),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: wording.printable(value) if _is_data(value) else value,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["thousands"] = "{:,}".format
    return environment


def _is_data(value: object) -> bool:
    return isinstance(value, str) and not hasattr(value, "__html__")


def _asset(name: str) -> str:
    return (_PAGES / name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _table_data(report: Report) -> str:
    """What groups.js reads. Rows are arrays, which halves a large page."""
    data = {"states": STATES, "planned": wording.PLANNED, "groups": [_group(report, group) for group in report.groups]}
    # No text may close the script element or open a comment in it.
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")


def _group(report: Report, group: Document) -> list[object]:
    objects = [
        [
            *(obj["kind"], obj["name"], obj["action"], wording.why(obj.get("reason"), obj.get("detail"))),
            *(wording.spoken(outcome.name), wording.why(outcome.reason, outcome.detail)),
        ]
        for obj, outcome in report.objects_of(group)
    ]
    age = group["age_seconds"]
    return [
        *(group["id"], group["namespace"], group.get("job_id") or "", group["state"], group["reason"], group["detail"]),
        *(age, roughly(age), age_band(age), int(bool(group.get("namespace_terminating"))), objects),
    ]
