# SPDX-License-Identifier: GPL-3.0-or-later
"""The registry of formats. To add one, write its file and name it here."""

from __future__ import annotations

import typing as t
from collections.abc import Callable

from . import brief, csv_table, html_page, json_plan, markdown, markdown_index, prometheus, text
from .fleet import Fleet
from .report import FailedScan, Report


class Format(t.NamedTuple):
    of_report: Callable[[Report], str]
    of_failure: Callable[[FailedScan], str]

    def render(self, scan: Report | FailedScan) -> str:
        return self.of_failure(scan) if isinstance(scan, FailedScan) else self.of_report(scan)


REPORT_FORMATS = {
    "text": Format(text.render, text.render_failure),
    "json": Format(json_plan.render, json_plan.render_failure),
    "md": Format(markdown.render, markdown.render_failure),
    "html": Format(html_page.render, html_page.render_failure),
    "csv": Format(csv_table.render, csv_table.render_failure),
    "prom": Format(prometheus.render, prometheus.render_failure),
    "brief": Format(brief.render, brief.render_failure),
}

INDEX_FORMATS: dict[str, Callable[[Fleet], str]] = {"md": markdown_index.render, "html": html_page.render_index}
