"""An HTTP, HTTPS or SOCKS5 proxy that leads to one loopback port, whatever it is asked."""

import base64
import re
import select
import socket
import ssl
import threading
from contextlib import suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer


class Tunnel(ThreadingTCPServer):
    """With a `login`, which is user:password, it turns away whoever gives another."""

    daemon_threads = True

    def __init__(self, port: int, scheme: str = "http", login: str = "", certificate: tuple | None = None) -> None:
        super().__init__(("127.0.0.1", 0), _Socks if scheme == "socks5" else _Connect)
        self.target, self.login = ("127.0.0.1", port), login.encode()
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.url = f"{scheme}://{self.address}"
        self.greetings: list[bytes] = []
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_exception: object) -> None:
        self.shutdown()
        self.server_close()


class _Relay(StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(OSError):
            if not self.admit():
                return
            with socket.create_connection(self.server.target) as upstream:
                other_end = {self.request: upstream, upstream: self.request}
                while data := (source := select.select(list(other_end), [], [])[0][0]).recv(65536):
                    other_end[source].sendall(data)


class _Connect(_Relay):
    def admit(self) -> bool:
        greeting = b""
        while (line := self.rfile.readline()).strip():
            greeting += line
        self.server.greetings.append(greeting)
        given = re.search(rb"(?i)proxy-authorization: basic (\S+)", greeting)
        admitted = (base64.b64decode(given[1]) if given else b"") == self.server.login
        self.wfile.write(b"HTTP/1.1 %s\r\n\r\n" % (b"200 OK" if admitted else b"407 Proxy Authentication Required"))
        return admitted


class _Socks(_Relay):
    def admit(self) -> bool:
        self.rfile.read(1)
        self._counted()  # the methods on offer
        self.wfile.write(b"\5\2" if self.server.login else b"\5\0")
        if self.server.login:
            self.rfile.read(1)
            admitted = self._counted() + b":" + self._counted() == self.server.login
            self.wfile.write(b"\1\0" if admitted else b"\1\1")
            if not admitted:
                return False
        by_name = self.rfile.read(4).endswith(b"\3")
        self.server.greetings.append(self._counted() if by_name else self.rfile.read(4))
        self.rfile.read(2)  # the port
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        return True

    def _counted(self) -> bytes:
        return self.rfile.read(int.from_bytes(self.rfile.read(1), "big"))
