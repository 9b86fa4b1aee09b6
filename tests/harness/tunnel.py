"""An HTTP CONNECT proxy that leads to one loopback port, whatever it is asked."""

import select
import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer


class Tunnel(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", 0), _Relay)
        self.target = ("127.0.0.1", port)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.greetings: list[bytes] = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_exception: object) -> None:
        self.shutdown()
        self.server_close()


class _Relay(BaseRequestHandler):
    def handle(self) -> None:
        greeting = b""
        while not greeting.endswith(b"\r\n\r\n") and (chunk := self.request.recv(4096)):
            greeting += chunk
        self.server.greetings.append(greeting)
        with suppress(OSError), socket.create_connection(self.server.target) as upstream:
            self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            other_end = {self.request: upstream, upstream: self.request}
            while data := (source := select.select(list(other_end), [], [])[0][0]).recv(65536):
                other_end[source].sendall(data)
