"""A web of two servers on loopback. One passes for public, and nothing else has an address."""

import socket
import threading
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

import pytest

from projects.base import outbound
from tests.runs.agents.files.conftest import OpenStep
from tests.support.http_server import LoopbackServer
from tests.support.runs import configure, one_step

PUBLIC, PRIVATE = "127.0.0.1", "::ffff:127.0.0.1"
"""Both lead to the same loopback, so a guard that failed would show as a request."""
NAMES = {"site.test": [PUBLIC], "other.test": [PUBLIC], "inner.test": [PUBLIC, PRIVATE]}


class Site(LoopbackServer):
    def __init__(self, name):
        super().__init__(Handler)
        self.host = f"{name}:{self.server_port}"
        self.address = f"http://{self.host}"
        self.pages, self.asked = {}, []
        self.stopping = threading.Event()

    def stop(self):
        self.stopping.set()
        super().stop()

    def put(self, path, body="", kind="text/html; charset=utf-8", status=200, **headers):
        content = body.encode() if isinstance(body, str) else body
        self.pages[path] = (status, {"Content-Type": kind, **headers}, content)
        return self.address + path


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.path.startswith("/silent"):
            self.server.stopping.wait(60)
            return
        status, headers, body = self.server.pages.get(urlsplit(self.path).path, (404, {}, b"Gone"))
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def names(monkeypatch):
    def resolve(host):
        if host not in (*NAMES, PUBLIC):
            raise socket.gaierror(host)
        return NAMES.get(host, [host])

    monkeypatch.setattr(outbound, "resolve", resolve)
    monkeypatch.setattr("runs.workspace.sandbox.proxy.getproxies_environment", dict)


@pytest.fixture
def site(monkeypatch, checkout, inner):
    """The project allows it and ``inner`` by name."""
    monkeypatch.setattr(outbound, "is_public", lambda address: address == PUBLIC)
    with Site("site.test") as server:
        configure(checkout, web={"hosts": [server.host, inner.host]})
        yield server


@pytest.fixture
def inner():
    """One of its addresses is private."""
    with Site("inner.test") as server:
        server.put("/", "Payroll")
        yield server


@pytest.fixture
def step(start):
    opened = OpenStep(start(one_step()))
    with opened.context.resources:
        yield opened
