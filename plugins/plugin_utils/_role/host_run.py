# SPDX-License-Identifier: GPL-3.0-or-later
"""What the role's tasks have registered for one host.

The results are read as Ansible stores them. A template would walk every value of a large plan, at each mention.
"""

from __future__ import annotations

import typing as t
from collections.abc import Mapping
from dataclasses import dataclass

from ...module_utils._plan.schema import Document
from .report_names import default_name
from .variables import PREFIX


@dataclass(frozen=True)
class HostRun:
    """A task that the host has not reached leaves its result empty."""

    host: str
    input: Document
    scan: Document
    delete: Document
    refusal: str | None  # of the delete, because of another host

    @classmethod
    def read(cls, host: str, variables: Mapping[str, t.Any]) -> HostRun:
        # Results outlive a call of the role. Each is of this call only if the one before says that its task ran.
        given = variables.get(f"__{PREFIX}input", {})
        scan = variables.get(f"__{PREFIX}scan", {}) if "scans" in given else {}
        deletes = given.get("deletes") and "msg" not in scan
        refusal = variables.get(f"__{PREFIX}fleet", {}).get("refusal") if deletes else None
        delete = variables.get(f"{PREFIX}result", {}) if deletes and not refusal else {}
        return cls(host, given, scan, delete, refusal)

    @property
    def is_copy(self) -> bool:
        """Under `run_once`, Ansible registers one host's results for all."""
        return bool(self.input.get("host", self.host) != self.host)

    @property
    def scan_error(self) -> str | None:
        return self.input.get("msg") or self.scan.get("msg") or self.refusal

    @property
    def error(self) -> str | None:
        return self.scan_error or self.delete.get("msg")

    @property
    def found(self) -> Document:
        """The plan, which was either read from a file, or returned with or without a fact."""
        holders = (self.input, self.scan, self.scan.get("ansible_facts", {}))
        return next((holder["k8s_orphans"] for holder in holders if "k8s_orphans" in holder), {})

    @property
    def plan(self) -> Document:
        """Empty after a failure or a refusal."""
        return {} if self.scan_error else self.found

    @property
    def result(self) -> Document | None:
        """Of a delete that got as far as having one."""
        return self.delete if "summary" in self.delete else None

    @property
    def file_stem(self) -> str:
        return str(self.input.get("report_name") or default_name(self.host))
