# SPDX-License-Identifier: GPL-3.0-or-later
"""What a job source is, and the one way in which they all speak HTTP."""

from __future__ import annotations

import abc
import http.client
import json
import os
import re
import ssl
import time
import typing as t
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from urllib.error import HTTPError
from urllib.parse import urlsplit

from .._decide.groups import Group
from .._errors import OrphansError, reading, shown
from .._objects.types import Json
from .._options import values as v

_ATTEMPTS = 5
_LONGEST_RETRY_AFTER = 60
_MAX_REPLY_BYTES = 256 * 2**20
_NEXT_PAGE_HEADERS = ("X-Next-Page", "X-Next-Cursor", "X-Continuation-Token", "X-MS-ContinuationToken")


@dataclass(frozen=True)
class Answer:
    active_ids: frozenset[str] | None = None
    cancelled_ids: frozenset[str] | None = None
    # Ids from the cluster that count as active, though the job system did not name them.
    starting: frozenset[str] = frozenset()
    unconfirmed: Mapping[str, str] = field(default_factory=dict)  # to why it could not tell


class RefusedError(OrphansError):
    def __init__(self, message: str, status: int, body: bytes) -> None:
        super().__init__(message)
        self.status, self.body = status, body  # The body may quote the token, and is never shown.


class JobSource(abc.ABC):
    """Raises OrphansError unless the job system gave a whole answer of the expected shape."""

    own_options: t.ClassVar[tuple[str, ...]]
    default_url: t.ClassVar[str | None] = None
    token_scheme: t.ClassVar[str] = "Bearer"
    needs_token: t.ClassVar[bool] = True
    id_label: t.ClassVar[str | None] = None  # the label that holds the ids which it gives
    # Of the ids of a source that proves that it sees the project, and confirms each job that it does not list.
    confirmed_format: t.ClassVar[re.Pattern[str] | None] = None
    selectors: tuple[str, ...] = ()  # narrow the scan to what this source knows about

    def __init__(self, options: Json) -> None:
        self._options = options
        self._url = self.option("url", _url, self.default_url)
        self.host = urlsplit(self._url).netloc
        self._timeout = self.option("timeout", v.timeout, "30s")
        self._ca_cert = self.option("ca_cert", _readable_file) if "ca_cert" in options else None
        self._headers = {"Accept": "application/json", "Content-Type": "application/json"}
        self.reply_headers: Mapping[str, str] = {}  # of the last reply
        if self.needs_token or "token" in options:
            self._headers["Authorization"] = f"{self.token_scheme} {self.option('token', v.token)}"

    @abc.abstractmethod
    def ask(self, groups: Sequence[Group]) -> Answer: ...

    def option(self, name: str, read: t.Callable[[object], v.T], default: object = None) -> v.T:
        with reading(f"job_source.{name}"):
            if (value := self._options.get(name, default)) is None:
                raise ValueError(f"type {self._options['type']} needs it")
            return read(value)

    def failure(self, cause: str) -> OrphansError:
        return OrphansError(f"job_source: {self.host} {cause}.")

    def fetch(self, path: str = "", body: Json | None = None, attempts: int = _ATTEMPTS) -> t.Any:
        url = self._url.rstrip("/") + path if path else self._url
        for attempt in range(1, attempts + 1):
            delay = 0.1 * 2**attempt
            try:
                return self._parse(self._download(url, body))
            except HTTPError as error:
                redirect = "; redirects are not followed, so give the final url" if 300 <= error.code < 400 else ""
                message = str(self.failure(f"answered {error.code}{redirect}"))
                failure: OrphansError = RefusedError(message, error.code, _start_of(error))
                if error.code != 429 and error.code < 500:
                    break
                retry_after = error.headers.get("Retry-After", "")
                delay = min(int(retry_after), _LONGEST_RETRY_AFTER) if retry_after.isdecimal() else delay
            except (OSError, http.client.HTTPException) as error:
                reason = getattr(error, "reason", error)
                failure = self.failure(f"gave no whole answer: {getattr(reason, 'strerror', None) or reason}")
                if isinstance(reason, ssl.SSLCertVerificationError):
                    break
            failure.may_pass = True
            if attempt < attempts:
                time.sleep(delay)
        raise failure

    def _download(self, url: str, body: Json | None) -> bytes:
        from ansible.module_utils.urls import open_url  # noqa: PLC0415 - slow to import, and most scans have no source

        with open_url(
            url,
            data=None if body is None else json.dumps(body),
            headers=self._headers,
            timeout=self._timeout,
            ca_path=self._ca_cert,
            follow_redirects="none",
            use_netrc=False,
        ) as reply:
            if reply.status != 200:
                raise self.failure(f"answered {reply.status}")
            if "next" in reply.headers.get("Link", "") or any(map(reply.headers.get, _NEXT_PAGE_HEADERS)):
                raise self.failure("answered with one page of several")
            self.reply_headers = dict(reply.headers)
            data: bytes = reply.read(_MAX_REPLY_BYTES)
            if len(data) == _MAX_REPLY_BYTES:
                raise self.failure(f"sent more than {_MAX_REPLY_BYTES // 2**20} MB")
            return data

    def _parse(self, data: bytes) -> t.Any:
        try:
            return json.loads(data)
        except ValueError:
            raise self.failure("sent a reply that is cut off or not JSON") from None


def _start_of(refusal: HTTPError) -> bytes:
    try:
        return refusal.read(4096)
    except (OSError, http.client.HTTPException):
        return b""


def _url(value: object) -> str:
    parts = urlsplit(url := v.text(value))
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or "@" in parts.netloc:
        raise ValueError("it must be an http or https URL, with no user name or password in it")
    if not url.isascii() or any(character <= " " for character in url):
        raise ValueError("it has spaces or other characters that must be percent-encoded")
    return url


def _readable_file(value: object) -> str:
    if not os.path.isfile(path := v.text(value)):
        raise ValueError(f"there is no file {shown(path)}")
    return path
