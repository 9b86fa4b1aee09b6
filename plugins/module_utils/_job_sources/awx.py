# SPDX-License-Identifier: GPL-3.0-or-later
"""The active jobs of one installation of AWX or Automation Controller."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property

from .._decide.groups import Group
from .._objects.types import Json
from .._options import values as v
from .by_id import UUID, SourceById, batches
from .source import RefusedError

_ENDED = ("successful", "failed", "error", "canceled")
_HIDDEN = "AWX does not show that job to the token's user, who is neither a system auditor nor a superuser"


class Awx(SourceById):
    id_label = "ansible-awx-job-id"
    confirmed_format = re.compile(r"[1-9][0-9]{0,9}")
    wrong_url = "For Automation Platform 2.5 and later, end it with /api/controller/v2"

    def __init__(self, options: Json) -> None:
        super().__init__(options)
        self._api = {"v2": "", "api": "/v2"}.get(self._url.rstrip("/").rpartition("/")[2], "/api/v2")

    @cached_property
    def selectors(self) -> tuple[str, ...]:  # type: ignore[override]
        """Every installation counts its jobs from 1, so an id means nothing without the installation's UUID."""
        try:
            reply = self.fetch(f"{self._api}/ping/")
        except RefusedError as refusal:
            raise self.explained(refusal) from None
        uuid = reply.get("install_uuid") if isinstance(reply, dict) else None
        # All development installations have the UUID of zeros.
        if not (isinstance(uuid, str) and UUID.fullmatch(uuid) and uuid.strip("0-")):
            raise self.failure("has no install_uuid of its own, so its pods cannot be told from another AWX's")
        return (f"ansible-awx={uuid}", "ansible-awx-job-id")

    def look_up(self, ids: set[str], groups: Sequence[Group]) -> tuple[set[str], dict[str, str]]:
        (user,) = map(v.mapping, v.items(self.fetch(f"{self._api}/me/")["results"]))
        # Anyone else gets a shorter list, and no error.
        sees_all = user.get("is_superuser") is True or user.get("is_system_auditor") is True
        jobs = {job_id: job for batch in batches(ids) for job_id, job in self._jobs(batch).items()}
        active = {job_id for job_id, job in jobs.items() if self._is_active(job)}
        return active, {} if sees_all else dict.fromkeys(sorted(ids - jobs.keys()), _HIDDEN)

    def _jobs(self, ids: list[str]) -> dict[str, Json]:
        # Inventory updates and ad hoc commands run in pods too, and /jobs/ does not have them.
        page = self.fetch(f"{self._api}/unified_jobs/?id__in={','.join(ids)}&page_size={len(ids)}")
        found = self.by_id(page["results"], ids)
        if page["next"] or page["count"] != len(found):
            raise self.failure("answered with one page of several")
        return found

    def _is_active(self, job: Json) -> bool:
        """An unknown status counts as active."""
        return job["status"] not in _ENDED or self.is_within_grace(job["finished"] or job["modified"])
