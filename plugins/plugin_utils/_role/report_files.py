# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes report files, so that a reader sees the old one or the new one and never a part."""

from __future__ import annotations

import os
import tempfile
from contextlib import suppress

from ...module_utils._errors import OrphansError, shown
from .variables import PREFIX


def write_report(folder: str, name: str, text: str) -> None:
    path = os.path.join(folder, name)
    try:
        # The draft has no extension, so a collector that reads *.prom passes it by.
        descriptor, draft = tempfile.mkstemp(prefix=".kubesweep-", dir=folder)
        try:
            with open(descriptor, "wb") as file:
                os.fchmod(descriptor, 0o644)
                file.write(text.encode(errors="backslashreplace"))
            os.replace(draft, path)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(draft)
    except OSError as error:
        raise OrphansError(f"{PREFIX}report_dir: cannot write {shown(path)}: {error.strerror}.") from None
