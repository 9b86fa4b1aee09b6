"""A small HTTP server on loopback, for stand-ins and faults."""

import json
import socket
import ssl
import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    method: str
    path: str
    headers: object
    body: bytes

    @property
    def is_watch(self) -> bool:
        return "watch=true" in self.path

    @property
    def json(self) -> dict:
        return json.loads(self.body)


@dataclass
class Reply:
    """`body` is sent as it is if bytes, chunk by chunk if an iterator, else as JSON.

    With `cut_off`, half of the promised bytes are sent, or all chunks but no end.
    """

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    cut_off: bool = False


class LoopbackServer:
    """`answer` returns a Reply, or None to reset the connection."""

    def __init__(self, answer: Callable[[Request], Reply | None], certificate: tuple | None = None) -> None:
        self.requests: list[Request] = []
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.answer, self._server.requests = answer, self.requests
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            self._server.socket = context.wrap_socket(
                self._server.socket, server_side=True, do_handshake_on_connect=False
            )
        self.url = f"http{'s' if certificate else ''}://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_exception: object) -> None:
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128
    block_on_close = False


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(OSError):  # Clients hang up on purpose here.
            super().handle()

    def respond(self) -> None:
        request = Request(
            self.command, self.path, self.headers, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        )
        self.server.requests.append(request)
        reply = self.server.answer(request)
        self.close_connection = self.close_connection or reply is None or reply.cut_off
        if reply is None:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            return
        if isinstance(reply.body, Iterator):
            self._stream(reply)
            return
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response_only(reply.status)
        for name, value in {"Date": self.date_time_string(), **reply.headers, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if reply.cut_off else body)

    def _stream(self, reply: Reply) -> None:
        self.send_response_only(reply.status)
        for name, value in {**reply.headers, "Transfer-Encoding": "chunked"}.items():
            self.send_header(name, str(value))
        self.end_headers()
        for chunk in filter(None, reply.body):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        if not reply.cut_off:
            self.wfile.write(b"0\r\n\r\n")

    do_GET = do_POST = do_PATCH = do_DELETE = do_CONNECT = respond

    def log_message(self, *_arguments: object) -> None:
        pass
