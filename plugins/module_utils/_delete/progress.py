# SPDX-License-Identifier: GPL-3.0-or-later
"""Lines of progress in a file, because a module cannot print while it runs."""

from __future__ import annotations

import threading
import time
import typing as t
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .._errors import OrphansError, shown
from .ledger import Ledger

_INTERVAL = 3.0


@contextmanager
def progress_to(path: str | None, ledger: Ledger) -> Iterator[None]:
    if not path:
        yield
        return
    try:
        file = open(path, "ab", buffering=0)  # noqa: SIM115 - only opening is the option's fault
    except OSError as error:
        raise OrphansError(f"progress_file: cannot write {shown(path)}: {error.strerror}.") from None
    finished = threading.Event()
    reporter = threading.Thread(target=_report, args=(file, ledger, finished), daemon=True)
    with file:
        reporter.start()
        try:
            yield
        finally:
            finished.set()
            reporter.join()


def _report(file: t.BinaryIO, ledger: Ledger, finished: threading.Event) -> None:
    started = time.monotonic()
    while not finished.wait(_INTERVAL):
        rate = ledger.settled / (time.monotonic() - started)
        with suppress(OSError):  # A full disk is no reason to stop a sweep halfway.
            file.write(f"{ledger.settled} of {ledger.total} objects done, {rate:.0f}/s; {ledger.activity}\n".encode())
