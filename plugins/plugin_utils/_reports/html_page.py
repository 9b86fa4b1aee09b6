# SPDX-License-Identifier: GPL-3.0-or-later
"""Self-contained pages, from the templates, styles and script in pages/."""

from __future__ import annotations

import base64
import hashlib
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ...module_utils._errors import printable
from ...module_utils._objects.times import roughly
from ...module_utils._options.scan import STATES
from . import amounts, html_lead, suspects, wording
from .charts import charts
from .fleet import Fleet
from .html_groups import table_data, worth_column
from .html_suspects import suspect_data
from .report import FailedScan, Report

_PAGES = Path(__file__).with_name("pages")


def render(report: Report) -> str:
    script = _asset("groups.js") + (_asset("suspects.js") if report.suspects else "")
    return _page(
        "report",
        script,
        report=report,
        going=html_lead.going(report),
        new=html_lead.new(report),
        suspect_data=suspect_data(report),
        charts=charts(report),
        worth_column=worth_column(report),
        data=table_data(report),
    )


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
    return page.render(values, style=style, script=script, policy=policy)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_PAGES),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: printable(value) if _is_data(value) else value,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(thousands="{:,}".format, roughly=roughly, phrase=amounts.phrase)
    environment.globals.update(wording=wording, printable=printable, amounts=amounts, suspects=suspects, states=STATES)
    return environment


def _is_data(value: object) -> bool:
    return isinstance(value, str) and not hasattr(value, "__html__")


def _asset(name: str) -> str:
    return (_PAGES / name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
