"""What one machine cannot have for real: a distant server, and a cluster at Kubernetes' supported maximum."""

import asyncio
import json
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tests.harness.control_plane import ControlPlane
from tests.harness.loopback import Reply, Request
from tests.harness.proxy import FaultProxy


@contextmanager
def distant(port: int, round_trip: float) -> Iterator[str]:
    """A URL that reaches the loopback port with added latency."""
    loop = asyncio.new_event_loop()

    async def carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError):
            while data := await reader.read(2**20):
                loop.call_later(round_trip / 2, lambda data=data: writer.is_closing() or writer.write(data))
        loop.call_later(round_trip / 2, writer.close)

    async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(carry(reader, far_writer), carry(far_reader, writer))

    server = loop.run_until_complete(asyncio.start_server(relay, "127.0.0.1", 0))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    try:
        yield f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    finally:
        time.sleep(round_trip * 2)
        loop.call_soon_threadsafe(server.close)


@contextmanager
def replayed_pods(plane: ControlPlane, namespace: str, pods: int) -> Iterator[str]:
    """A URL at which a recorded page of 500 pods repeats under new names. The rest is the real server."""
    recorded = json.dumps(plane.api.list("Pod", namespace), separators=(",", ":")).encode()

    def page(request: Request) -> Reply:
        number = int((re.search(r"continue=(\d+)", request.path) or (0, 0))[1])
        items = recorded.replace(b'"job-', b'"job-%d-' % number).replace(b'"uid":"', b'"uid":"%d-' % number)
        cursor = str(number + 1) if (number + 1) * 500 < pods else ""
        return Reply(b'{"metadata":{"continue":"%s"},"items":%s}' % (cursor.encode(), items))

    with FaultProxy(plane) as proxy:
        proxy.on(r"GET .*/pods\?", page, times=float("inf"))
        yield proxy.url
