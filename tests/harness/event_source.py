"""Runs the event source as ansible-rulebook does, by its path and in a process of its own, but without Java."""

import json
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from queue import SimpleQueue

from .ansible import Ansible

SOURCE = "ansible_collections/kubesweep/orphans/extensions/eda/plugins/event_source/orphans.py"
_HOST = """
import asyncio, json, runpy, sys

class Queue:
    async def put(self, event):
        print(json.dumps(event), flush=True)

async def main():
    source = asyncio.create_task(runpy.run_path(sys.argv[1])["main"](Queue(), json.loads(open(sys.argv[2]).read())))
    asyncio.get_running_loop().add_reader(0, source.cancel)
    try:
        await source
    except asyncio.CancelledError:
        pass
    except Exception as error:
        sys.exit(str(error))

asyncio.run(main())
"""


class Running:
    def __init__(self, process: subprocess.Popen) -> None:
        self.process, self.log = process, ""
        self._events: SimpleQueue = SimpleQueue()
        self._readers = [threading.Thread(target=read, daemon=True) for read in (self._read_events, self._read_log)]
        for reader in self._readers:
            reader.start()

    def _read_events(self) -> None:
        for line in self.process.stdout:
            self._events.put({**json.loads(line)["orphans"], "received": time.time()})
        self._events.put(None)

    def _read_log(self) -> None:
        for line in self.process.stderr:
            self.log += line

    def next(self) -> dict:
        if not (event := self._events.get(timeout=90)):
            raise AssertionError(f"The source has ended: {self.outcome()}")
        return event

    def names(self) -> list[str]:
        return [group.partition("/")[2] for group in self.next()["groups"]]

    def outcome(self) -> tuple[int, str]:
        status = self.process.wait(30)
        for reader in self._readers:
            reader.join()
        return status, self.log


@contextmanager
def event_source(ansible: Ansible, **args: object) -> Iterator[Running]:
    """The end of its input cancels it."""
    command = [sys.executable, "-c", _HOST, ansible.collections / SOURCE, ansible.write_json(args)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = subprocess.Popen(command, cwd=ansible.folder, env=ansible.environment, text=True, **pipes)
    try:
        yield Running(process)
        process.stdin.close()
        process.wait(30)
    finally:
        process.kill()
