# SPDX-License-Identifier: GPL-3.0-or-later
"""Follows the file to which a local module writes its progress."""

from __future__ import annotations

import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def followed_file(show: Callable[[str], None]) -> Iterator[str]:
    finished = threading.Event()
    with tempfile.NamedTemporaryFile("r", encoding="utf-8", prefix="kubesweep-progress-") as file:

        def follow() -> None:
            while not finished.wait(0.25):
                for line in file.read().splitlines():
                    show(line)

        follower = threading.Thread(target=follow, daemon=True)
        follower.start()
        try:
            yield file.name
        finally:
            finished.set()
            follower.join()
