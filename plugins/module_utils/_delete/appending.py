# SPDX-License-Identifier: GPL-3.0-or-later
"""Opening the files that a delete appends to."""

from __future__ import annotations

import os

from .._errors import OrphansError, shown


def open_to_append(option: str, path: str, mode: int) -> int:
    try:
        # A pipe that nobody reads would hang the run, beyond the reach of any timeout.
        descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK, mode)
    except OSError as error:
        raise OrphansError(f"{option}: cannot write {shown(path)}: {error.strerror}.") from None
    os.set_blocking(descriptor, True)
    return descriptor
