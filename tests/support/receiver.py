"""A loopback server that takes callbacks."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

import pytest

from tests.support.http_server import LoopbackServer


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        state = self.server.state
        body = self.rfile.read(int(self.headers["Content-Length"]))
        state.requests.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
        status = state.statuses.pop(0) if state.statuses else 200
        self.wfile.write(f"HTTP/1.1 {status} Said\r\nLocation: /elsewhere\r\n".encode())
        if state.drips != "headers":
            self.wfile.write(b"\r\n")
        with suppress(OSError):
            while state.drips and not state.closed.wait(0.02):
                self.wfile.write(b"X-More: more\r\n")


@pytest.fixture
def receiver():
    """``statuses`` are its next answers. It never finishes the part that ``drips`` names."""
    with LoopbackServer(_Handler) as server:
        server.state = SimpleNamespace(
            port=server.server_port,
            url=f"{server.url}/hook",
            requests=[],
            statuses=[],
            drips="",
            closed=threading.Event(),
        )
        yield server.state
        server.state.closed.set()
