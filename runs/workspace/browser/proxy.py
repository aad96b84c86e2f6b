"""All of a browser's traffic comes here: redirects, subresources and WebSockets too."""

import asyncio
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from urllib.parse import SplitResult

from projects.base import outbound
from projects.settings.hosts import WEB_PORTS, Host
from projects.settings.schema import WebPolicy
from runs.workspace.sandbox.allowed_hosts import LOOPBACK
from runs.workspace.sandbox.proxy import CHUNK_BYTES, Proxy, Refused, Streams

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

    def may_be_asked(self, head: bytes) -> bool:
        """An outside page may lead the tab here, as a sign-in does, but may read nothing.

        No script can set these headers. A WebSocket has only ``Origin``.
        """
        said = dict(re.findall(r"\r\n([\w-]+): ([^\r]*)", head.decode("latin-1").lower()))
        sender = said.get("origin") or said.get("referer", "")
        return (
            said.get("sec-fetch-site") in ("none", "same-origin")
            or said.get("sec-fetch-dest") == "document"
            or f"{sender}/".startswith(tuple(f"http://{name}:{self.port}/" for name in LOOPBACK))
        )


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

    async def vetted(self, host: Host, outgoing: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        if (app := self.app) and app.is_at(host):
            head = b""
            async for chunk in outgoing:
                if b"\r\n\r\n" in (head := head + chunk) or len(head) > CHUNK_BYTES:
                    break
            if not app.may_be_asked(head.partition(b"\r\n\r\n")[0]):
                self.refusals[host] = "Only the app's own pages may ask it for anything."
                raise ConnectionRefusedError
            yield head
        async for chunk in outgoing:
            yield chunk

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
