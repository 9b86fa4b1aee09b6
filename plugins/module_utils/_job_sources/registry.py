# SPDX-License-Identifier: GPL-3.0-or-later
"""The job sources, by type."""

from __future__ import annotations

from .._errors import OrphansError
from .._objects.types import Json
from .._options.declaration import DURATION, FLAG, PATH, SECRET_TEXT, TEXT
from .awx import Awx
from .buildkite import Buildkite
from .dstack import Dstack
from .http_json import HttpJson
from .prefect import Prefect
from .source import JobSource

JOB_SOURCES: dict[str, type[JobSource]] = {
    "dstack": Dstack,
    "buildkite": Buildkite,
    "awx": Awx,
    "prefect": Prefect,
    "http": HttpJson,
}

JOB_SOURCE_OPTION: Json = {
    "type": "dict",
    "options": {
        "type": {**TEXT, "required": True, "choices": list(JOB_SOURCES)},
        "url": TEXT,
        "token": SECRET_TEXT,
        "ca_cert": PATH,
        "timeout": DURATION,
        "project": TEXT,
        "stack_key": {**TEXT, "no_log": False},
        "grace": DURATION,
        "active_query": TEXT,
        "cancelled_query": TEXT,
        "single_page": FLAG,
    },
}


def job_source(options: Json) -> JobSource:
    chosen = JOB_SOURCES[options["type"]]
    for source in JOB_SOURCES.values():
        for name in options.keys() & set(source.own_options) - set(chosen.own_options):
            raise OrphansError(f"job_source.{name}: type {options['type']} has no such option.")
    return chosen(options)
