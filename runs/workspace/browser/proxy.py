"""All of a browser's traffic comes here: redirects, subresources and WebSockets too."""

import asyncio
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from urllib.parse import SplitResult

from projects.base import outbound
from projects.settings.hosts import WEB_PORTS, Host
from projects.settings.schema import WebPolicy
from runs.workspace.sandbox.allowed_hosts import LOOPBACK
from runs.workspace.sandbox.proxy import Proxy, Refused, Streams

MOST_REFUSALS = 100
AUTOFILL = "content-autofill.googleapis.com"
"""Chromium tells it of each form that it sees, by way of the page's own proxy."""


def not_allowed(host: Host) -> str:
    entry = host.name if host.port in WEB_PORTS else host
    return f"{entry} is not allowed. An owner can allow it in the project's settings, under Web."


@dataclass(frozen=True)
class App:
    """A preview. Its port may be on a loopback of its own, so it is reached by a socket."""

    port: int
    socket: Path

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def is_at(self, host: Host) -> bool:
        return host.name in LOOPBACK and host.port == self.port


class WebProxy(Proxy):
    def __init__(self, policy: WebPolicy) -> None:
        super().__init__(())
        self.policy = policy
        self.app: App | None = None
        self.refusals: dict[Host, str] = {}

    async def reach(self, host: Host, scheme: str) -> tuple[Streams, SplitResult | None]:
        if host.name == AUTOFILL:
            raise Refused(HTTPStatus.FORBIDDEN, "The browser's own requests are not passed on.")
        try:
            if (app := self.app) and app.is_at(host):
                return await _connect_to(app), None
            return await super().reach(host, scheme)
        except Refused as refusal:
            if len(self.refusals) < MOST_REFUSALS:
                self.refusals[host] = str(refusal)
            raise

    async def addresses_of(self, host: Host, entry: str) -> list[str]:
        if not self.policy.covers(host):
            raise Refused(HTTPStatus.FORBIDDEN, not_allowed(host))
        addresses = await asyncio.to_thread(outbound.resolve, host.name.strip("[]"))
        if not all(map(outbound.is_public, addresses)):
            message = f"{host.name} has a private address, and those stay closed."
            raise Refused(HTTPStatus.FORBIDDEN, message)
        return addresses


async def _connect_to(app: App) -> Streams:
    try:
        return await asyncio.open_unix_connection(app.socket)
    except OSError:
        raise Refused(HTTPStatus.BAD_GATEWAY, "The preview has stopped.") from None
