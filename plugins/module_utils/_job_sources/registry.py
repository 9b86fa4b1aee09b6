# SPDX-License-Identifier: GPL-3.0-or-later
"""The job sources, by type."""

from __future__ import annotations

from .._model.errors import OrphansError
from .._model.objects import Json
from .buildkite import Buildkite
from .dstack import Dstack
from .http_json import HttpJson
from .source import JobSource

JOB_SOURCES: dict[str, type[JobSource]] = {"dstack": Dstack, "buildkite": Buildkite, "http": HttpJson}


def job_source(options: Json) -> JobSource:
    chosen = JOB_SOURCES[options["type"]]
    for source in JOB_SOURCES.values():
        for name in options.keys() & set(source.own_options) - set(chosen.own_options):
            raise OrphansError(f"job_source.{name}: type {options['type']} has no such option.")
    return chosen(options)
