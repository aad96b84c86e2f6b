"""The HTTP proxy through which a command that has no network reaches the allowed hosts.

It runs in the server, on a port that the sandbox has handed over. So the command has no other way
out, and nothing outside the sandbox can use the port.
"""

import asyncio
import socket
from base64 import b64encode
from collections.abc import AsyncIterator, Sequence
from contextlib import closing, suppress
from http import HTTPStatus
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

import h11

from projects.base import outbound
from projects.settings.hosts import WEB_PORTS, Host

CHUNK_BYTES = 64 * 1024
CONNECT_SECONDS = 20
MOST_CONNECTIONS = 256
"""Further ones wait their turn, so that a command cannot use up the server's descriptors."""
MOST_NOTES = 10
NOT_PASSED_ON = (b"host", b"connection", b"proxy-connection", b"proxy-authorization", b"keep-alive")
HOW_TO_ALLOW = "A project owner can add {} to sandbox.allowed_hosts, in the Sandbox settings."

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]
Headers = list[tuple[bytes, bytes]]


class Refused(Exception):
    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


class Proxy:
    def __init__(self, hosts: Sequence[Host]) -> None:
        self._hosts = hosts
        self.notes: list[str] = []
        """Why requests failed. For HTTPS, few programs show what a proxy answers."""

    async def serve(self, listener: socket.socket) -> None:
        """Until it is cancelled, which closes every connection."""
        loop, places = asyncio.get_running_loop(), asyncio.Semaphore(MOST_CONNECTIONS)
        listener.setblocking(False)
        async with asyncio.TaskGroup() as tasks:
            while await places.acquire():
                client, _ = await loop.sock_accept(listener)
                tasks.create_task(self._attend(client)).add_done_callback(
                    lambda _: places.release()
                )

    async def _attend(self, client: socket.socket) -> None:
        with client, suppress(OSError, h11.ProtocolError):
            reader, writer = await asyncio.open_connection(sock=client)
            try:
                await self._answer(reader, writer)
            except Refused as refusal:
                if str(refusal) not in self.notes and len(self.notes) < MOST_NOTES:
                    self.notes.append(str(refusal))
                writer.write(_response(refusal))
            finally:
                writer.close()
            await writer.wait_closed()

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """One request, since the next one on the same connection could be for another host."""
        incoming = h11.Connection(h11.SERVER)
        request = await _next_event(incoming, reader)
        if not isinstance(request, h11.Request):
            return
        is_tunnel, (host, path) = request.method == b"CONNECT", _destination(request)
        far, upstream = await self.reach(host, "https" if is_tunnel else "http")
        far_reader, far_writer = far
        with closing(far_writer):
            if is_tunnel:
                early = await _open_tunnel(far, host, upstream) if upstream else b""
                writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n" + early)
                outgoing = _chunks(reader, incoming.trailing_data[0])
            else:
                outgoing = _request(_passed_on(request, host, path, upstream), incoming, reader)
            outgoing = self.vetted(host, outgoing)
            sending = asyncio.create_task(_send(outgoing, far_writer, then_close=is_tunnel))
            try:
                await _send(_chunks(far_reader), writer, then_close=True)
            finally:
                sending.cancel()

    def vetted(self, host: Host, outgoing: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        """What is sent to the host. An ``OSError`` from it closes the connection."""
        return outgoing

    async def reach(self, host: Host, scheme: str) -> tuple[Streams, SplitResult | None]:
        """A connection to the host, or to the server's own proxy, which is then named too."""
        entry = host.name if host.port in WEB_PORTS else str(host)
        upstream = _upstream(host, scheme)
        try:
            addresses = await self.addresses_of(host, entry)
            if upstream:
                is_secure = upstream.scheme == "https"
                port = upstream.port or (443 if is_secure else 80)
                return await _open([upstream.hostname or ""], port, is_secure=is_secure), upstream
            return await _open(addresses, host.port or 0), None
        except (OSError, ValueError) as error:
            way = " through the server's proxy" if upstream else ""
            message = f"{entry} is allowed, but could not be reached{way}: {type(error).__name__}."
            raise Refused(HTTPStatus.BAD_GATEWAY, message) from None

    async def addresses_of(self, host: Host, entry: str) -> list[str]:
        """Raises ``Refused`` unless it may be reached."""
        matching = [allowed for allowed in self._hosts if allowed.covers(host)]
        if not matching:
            message = f"{entry} is not one of this project's allowed hosts."
            raise Refused(HTTPStatus.FORBIDDEN, f"{message} {HOW_TO_ALLOW.format('it')}")
        # A name under a wildcard is not the owner's choice, and may lead anywhere.
        is_exact = not all(allowed.is_wildcard for allowed in matching)
        return [host.name.strip("[]")] if is_exact else await _public_addresses(host, entry)


def _destination(request: h11.Request) -> tuple[Host, str]:
    target = request.target.decode()
    with suppress(ValueError):
        if request.method == b"CONNECT":
            host, path = Host.parse(target), ""
        else:
            url = urlsplit(target)
            host = Host.parse(url.netloc.rpartition("@")[2] if url.scheme == "http" else "")
            host = Host(host.name, host.port or 80, host.is_wildcard)
            path = f"{url.path or '/'}{'?' * bool(url.query)}{url.query}"
        if host.port and not host.is_wildcard:
            return host, path
    message = "The proxy takes CONNECT HOST:PORT, or a request for a whole http:// address."
    raise Refused(HTTPStatus.BAD_REQUEST, message)


async def _public_addresses(host: Host, entry: str) -> list[str]:
    try:
        addresses = await asyncio.to_thread(outbound.resolve, host.name)
    except OSError:
        problem = "the server cannot look up its address"
    else:
        if all(map(outbound.is_public, addresses)):
            return addresses
        problem = "its address is a private one"
    message = f"{entry} is allowed only by a wildcard, and {problem}."
    raise Refused(HTTPStatus.FORBIDDEN, f"{message} {HOW_TO_ALLOW.format('its whole name')}")


def _upstream(host: Host, scheme: str) -> SplitResult | None:
    """The server's own proxy, if it has one for this host."""
    proxies = getproxies_environment()
    address = proxies.get(scheme) or proxies.get("all")
    if not address or proxy_bypass_environment(str(host), proxies):
        return None
    url = urlsplit(address if "://" in address else f"http://{address}")
    if url.scheme not in ("http", "https"):
        message = f"Allowed hosts need the server's proxy to be an HTTP one, and not {url.scheme}."
        raise Refused(HTTPStatus.BAD_GATEWAY, message)
    return url


def _login(upstream: SplitResult | None) -> Headers:
    if not (upstream and upstream.username):
        return []
    login = f"{unquote(upstream.username)}:{unquote(upstream.password or '')}"
    return [(b"Proxy-Authorization", b"Basic " + b64encode(login.encode()))]


async def _open(addresses: Sequence[str], port: int, *, is_secure: bool = False) -> Streams:
    *others, last = addresses
    for address in others:
        with suppress(OSError):
            async with asyncio.timeout(outbound.CONNECT_SECONDS):
                return await asyncio.open_connection(address, port)
    async with asyncio.timeout(CONNECT_SECONDS):
        ssl = outbound.ssl_context() if is_secure else None
        return await asyncio.open_connection(last, port, ssl=ssl, happy_eyeballs_delay=0.25)


async def _open_tunnel(far: Streams, host: Host, upstream: SplitResult) -> bytes:
    """Returns what the host has said already."""
    connection, target = h11.Connection(h11.CLIENT), str(host).encode()
    headers = [(b"Host", target), *_login(upstream)]
    far[1].write(connection.send(h11.Request(method="CONNECT", target=target, headers=headers)))
    answer = await _next_event(connection, far[0])
    status = answer.status_code if isinstance(answer, h11.Response) else 0
    if not 200 <= status < 300:
        message = f"{host} is allowed, but the server's proxy refused it with status {status}."
        raise Refused(HTTPStatus.BAD_GATEWAY, message)
    return connection.trailing_data[0]


def _passed_on(
    request: h11.Request, host: Host, path: str, upstream: SplitResult | None
) -> h11.Request:
    name = host.name if host.port == 80 else str(host)
    theirs = [each for each in request.headers.raw_items() if each[0].lower() not in NOT_PASSED_ON]
    headers = [(b"Host", name.encode()), (b"Connection", b"close"), *_login(upstream), *theirs]
    target = f"http://{name}{path}" if upstream else path
    return h11.Request(method=request.method, target=target, headers=headers)


async def _request(
    head: h11.Request, incoming: h11.Connection, reader: asyncio.StreamReader
) -> AsyncIterator[bytes]:
    outgoing = h11.Connection(h11.CLIENT)
    yield outgoing.send(head)
    while isinstance(event := await _next_event(incoming, reader), h11.Data):
        yield outgoing.send(event)
    yield outgoing.send(h11.EndOfMessage())


async def _next_event(connection: h11.Connection, reader: asyncio.StreamReader) -> object:
    while (event := connection.next_event()) is h11.NEED_DATA:
        connection.receive_data(await reader.read(CHUNK_BYTES))
    return event


async def _chunks(reader: asyncio.StreamReader, first: bytes = b"") -> AsyncIterator[bytes]:
    yield first
    while chunk := await reader.read(CHUNK_BYTES):
        yield chunk


async def _send(
    chunks: AsyncIterator[bytes], writer: asyncio.StreamWriter, *, then_close: bool
) -> None:
    try:
        async for chunk in chunks:
            writer.write(chunk)
            await writer.drain()
        if then_close and writer.can_write_eof():
            writer.write_eof()
    except (OSError, h11.ProtocolError):
        writer.close()


def _response(refusal: Refused) -> bytes:
    body = f"{refusal}\n".encode()
    head = (
        f"HTTP/1.1 {refusal.status.value} {refusal.status.phrase}\r\nContent-Type: text/plain\r\n"
    )
    return f"{head}Content-Length: {len(body)}\r\nConnection: close\r\n\r\n".encode() + body
