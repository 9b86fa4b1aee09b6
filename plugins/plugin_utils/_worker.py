# SPDX-License-Identifier: GPL-3.0-or-later
"""Ansible's worker, as far as stopping goes. Left alone, it would outlive Ansible, and its module would outlive it."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ..module_utils._ansible.stopping import DEADLINE_VARIABLE, SECONDS_VARIABLE, StopWatcher

_TO_REPORT = 30  # seconds after its timeout in which a module has to hand in what it did
_NUDGE = signal.SIGURG  # ignored by default, so a late one does no harm


class Worker:
    def __init__(self) -> None:
        parent = multiprocessing.parent_process()
        self._ansible = parent.pid if parent else os.getppid()
        self.stop_watcher = StopWatcher(self._is_orphaned)

    def __enter__(self) -> Worker:
        return self

    def __exit__(self, *_exception: object) -> None:
        """Pass on a signal that was held back. Nobody would read the result, and a loop would take its next item."""
        if (number := self.stop_watcher.signal) and number != signal.SIGALRM:
            signal.raise_signal(number)
        elif self._is_orphaned():
            signal.raise_signal(signal.SIGTERM)

    def _is_orphaned(self) -> bool:
        return os.getppid() != self._ansible

    def hand_over_timeout(self, *, same_clock: bool) -> dict[str, str]:
        """Variables that make a module stop by itself when the task's timeout passes, so that it can still report."""
        if not (seconds := signal.getitimer(signal.ITIMER_REAL)[0]):
            return {}
        signal.setitimer(signal.ITIMER_REAL, seconds + _TO_REPORT)
        return {DEADLINE_VARIABLE: str(time.time() + seconds)} if same_clock else {SECONDS_VARIABLE: str(seconds)}

    @contextmanager
    def ending_with_ansible(self) -> Iterator[None]:
        """While a module runs. It notices in turn that nobody reads its output."""
        finished = threading.Event()

        def keep_watch() -> None:
            while not finished.wait(0.1):
                if self._is_orphaned():
                    os.kill(os.getpid(), signal.SIGTERM)
                # The kernel may give a signal to any thread, but its handler runs only once the main thread wakes.
                signal.pthread_kill(main_thread, _NUDGE)

        main_thread, previous = threading.get_ident(), signal.signal(_NUDGE, lambda *_arguments: None)
        watcher = threading.Thread(target=keep_watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            finished.set()
            watcher.join()
            signal.signal(_NUDGE, previous)
