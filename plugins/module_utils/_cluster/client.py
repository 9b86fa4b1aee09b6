# SPDX-License-Identifier: GPL-3.0-or-later
"""One request to the API server: raw JSON on a reused connection, with a timeout and bounded retries."""

from __future__ import annotations

import json
import random
import threading
import time
import typing as t
from collections import Counter
from collections.abc import Callable
from email.utils import parsedate_to_datetime

from .._errors import OrphansError
from .._objects.types import Json
from .auth.connection import Connection

try:
    from urllib3 import exceptions as transport
except ImportError:
    pass  # The modules report a missing library before they connect.

JSON = "application/json"

# Attempts per kind of trouble. Eight refusals span about 20 s, enough for an API server to restart.
_ATTEMPTS = {"unreachable": 8, "broken": 5, "timeout": 3, "server": 6, "throttled": 10}
_ATTEMPTS_AT_FIRST_CONTACT = 3
_LONGEST_BACKOFF = 5.0
_LONGEST_RETRY_AFTER = 60.0


class ApiError(OrphansError):
    """A request that failed for good. `status` is 0 if no usable reply came."""

    def __init__(self, message: str, status: int = 0, causes: t.Iterable[str] = ()) -> None:
        super().__init__(message)
        self.status = status
        self.causes = frozenset(causes)
        self.in_doubt = False  # whether some attempt may have been carried out unconfirmed


class _TransientError(Exception):
    def __init__(self, trouble: str, error: ApiError, retry_after: float | None = None) -> None:
        self.trouble, self.error, self.retry_after = trouble, error, retry_after


class Client:
    """Safe to share between threads."""

    def __init__(self, connect: Callable[[], Connection], timeout: float) -> None:
        self._connect = connect
        self.connection = connect()
        self._timeout = timeout
        self._date: str | None = None
        self._renewal = threading.Lock()
        self._paused_until = 0.0
        self._outage: str | None = None

    @property
    def now(self) -> float:
        """The server's clock at its latest reply."""
        try:
            return parsedate_to_datetime(self._date or "").timestamp()
        except ValueError:
            raise OrphansError(f"{self.connection.server} sends no Date header, so ages cannot be told.") from None

    def request(self, method: str, path: str, body: Json | None = None, accept: str = JSON) -> Json:
        attempts: Counter[str] = Counter()
        try:
            return self._with_retries(method, path, body, accept, attempts)
        except ApiError as error:
            error.in_doubt = bool(attempts.keys() & {"broken", "timeout", "server"})
            raise

    def give_up(self, error: Exception) -> None:
        """Fail every later request at once. Thousands may be queued, and each would sit through the same retries."""
        self._outage = str(error)

    def _with_retries(self, method: str, path: str, body: Json | None, accept: str, attempts: Counter[str]) -> Json:
        renewed = False
        while True:
            if self._outage:
                raise ApiError(self._outage)
            if (pause := self._paused_until - time.monotonic()) > 0:
                time.sleep(pause)
            connection = self.connection
            try:
                return self._attempt(connection, method, path, body, accept)
            except _TransientError as transient:
                attempts[transient.trouble] += 1
                self._back_off(transient, attempts)
            except ApiError as error:
                if error.status == 401 and renewed:
                    self.give_up(error)
                if error.status != 401 or renewed:
                    raise
                self._renew(connection)
                renewed = True

    def _back_off(self, transient: _TransientError, attempts: Counter[str]) -> None:
        trouble = transient.trouble
        if attempts[trouble] >= (_ATTEMPTS[trouble] if self._date else _ATTEMPTS_AT_FIRST_CONTACT):
            if trouble == "unreachable":
                self.give_up(transient.error)
            raise transient.error from None
        delay = min(0.125 * 2 ** attempts.total(), _LONGEST_BACKOFF) * random.uniform(0.8, 1.2)
        if transient.retry_after is not None:
            delay = min(transient.retry_after, _LONGEST_RETRY_AFTER)
        if trouble == "throttled":
            self._paused_until = max(self._paused_until, time.monotonic() + delay)  # for every thread
        else:
            time.sleep(delay)

    def _renew(self, refused: Connection) -> None:
        with self._renewal:
            if self.connection is refused:
                try:
                    fresh = self._connect()
                except OrphansError as error:
                    self.give_up(error)
                    raise ApiError(str(error)) from None
                # Someone may have switched the kubeconfig's context in the meantime.
                if (fresh.server, fresh.context) == (refused.server, refused.context):
                    self.connection = fresh

    def _attempt(self, connection: Connection, method: str, path: str, body: Json | None, accept: str) -> Json:
        headers = connection.headers.copy()
        headers["Accept"] = accept
        if body is not None:
            headers["Content-Type"] = "application/merge-patch+json" if method == "PATCH" else JSON
        try:
            reply = connection.pool.request(
                method,
                connection.path_prefix + path,
                body=None if body is None else json.dumps(body).encode(),
                headers=headers,
                timeout=self._timeout,
                retries=False,
                redirect=False,
            )
        except (transport.HTTPError, OSError) as error:
            raise _transport_failure(error, connection.server, self._timeout) from None
        self._date = reply.headers.get("Date", self._date)
        try:
            document = json.loads(reply.data)
        except ValueError:
            document = None
        if not 200 <= reply.status < 300:
            raise _refusal(reply, document if isinstance(document, dict) else {}, connection.server)
        if not isinstance(document, dict):
            raise _TransientError("broken", ApiError(f"{connection.server} sent a reply that is cut off or not JSON."))
        return document


def _transport_failure(error: Exception, server: str, timeout: float) -> Exception:
    if isinstance(error, transport.ProxyError):
        return _TransientError("unreachable", ApiError(f"proxy: cannot reach {server} through it: {_cause(error)}."))
    if isinstance(error, (transport.NewConnectionError, transport.ConnectTimeoutError)):
        return _TransientError("unreachable", ApiError(f"Cannot reach {server}: {_cause(error)}."))
    if isinstance(error, transport.TimeoutError):
        return _TransientError("timeout", ApiError(f"{server} did not answer within request_timeout ({timeout:g}s)."))
    if isinstance(error, transport.SSLError) and "EOF" not in str(error):
        return ApiError(f"TLS with {server} failed: {_cause(error)}. Check ca_cert, client_cert and client_key.")
    return _TransientError("broken", ApiError(f"The connection to {server} broke: {_cause(error)}."))


def _cause(error: BaseException) -> str:
    """The innermost error, since urllib3's wrappers print object addresses."""
    inner = error.__cause__ or next((arg for arg in error.args if isinstance(arg, Exception)), error.__context__)
    if inner:
        return _cause(inner)
    return str(getattr(error, "verify_message", None) or getattr(error, "strerror", None) or error).rstrip(".")


def _refusal(reply: t.Any, status: Json, server: str) -> Exception:
    message = str(status.get("message") or reply.reason or "no reason given")[:500].rstrip(".")
    details = status.get("details")
    causes = [cause.get("reason", "") for cause in (details.get("causes") or () if isinstance(details, dict) else ())]
    if reply.status == 401:
        return ApiError(f"{server} refused the credentials (401); a token or certificate may have expired.", 401)
    error = ApiError(f"{server} answered {reply.status}: {message}.", reply.status, causes)
    # A disruption budget also answers 429, but waiting a second does not change its mind.
    if (reply.status == 429 and "DisruptionBudget" not in causes) or reply.status >= 500:
        retry_after = reply.headers.get("Retry-After", "")
        trouble = "throttled" if reply.status == 429 else "server"
        return _TransientError(trouble, error, float(retry_after) if retry_after.isdecimal() else None)
    return error
