"""The one way to call an address that a user typed. It cannot be aimed at the server's network."""

import asyncio
import gzip
import socket
import ssl
import zlib
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from io import BytesIO
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import TypeVar
from urllib.parse import urlsplit

import httpx2

from projects.base.connections import release_connection
from projects.refusals import Refusal

TIME_LIMIT_SECONDS = 10.0
CONNECT_SECONDS = 4.0
POLL_SECONDS = 0.1
MAX_URL_LENGTH = 2000

T = TypeVar("T")

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")


class Forbidden(Refusal):
    """The address may not be called, now or later."""


class Unreachable(Refusal):
    def __init__(self, message: str) -> None:
        super().__init__("unreachable", message)


@cache
def ssl_context(*, trust_env: bool = True) -> ssl.SSLContext:
    """Loading the certificate store costs more than all the rest of a call, so it is done once."""
    return httpx2.create_ssl_context(trust_env=trust_env)


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        translated = IPv4Address(ip.packed[-4:]) if ip in _NAT64 else None
        if inner := ip.ipv4_mapped or ip.sixtofour or translated:
            return is_public(str(inner))
        return ip in _GLOBAL_UNICAST and ip.is_global
    return ip.is_global and not ip.is_multicast


def parse_url(text: str) -> httpx2.URL:
    with suppress(httpx2.InvalidURL, UnicodeError):
        url = httpx2.URL(text)
        is_web = url.scheme in ("http", "https") and url.host and 0 < (url.port or 80) < 65536
        if is_web and not url.userinfo and len(text) <= MAX_URL_LENGTH and " " not in text:
            return url
    message = "Give an http:// or https:// address, with no user name or password in it."
    raise Forbidden("invalid_url", message, field="url")


def require_public(host: str, addresses: Sequence[str]) -> None:
    if not all(map(is_public, addresses)):
        message = f"{host} is a private or local address. Only a site admin can allow one."
        raise Forbidden("private_address", message, field="url")


def check_url(text: str, *, allow_private: bool) -> None:
    """Refuse what can be refused without a look-up. ``post`` checks what a name resolves to."""
    host = parse_url(text).host
    if not allow_private:
        with suppress(ValueError):
            require_public(host, ["127.0.0.1" if host == "localhost" else host])


def post(url: str, body: bytes, headers: Mapping[str, str], *, allow_private: bool) -> int:
    """The answer's status. Its body is never read, and a redirect is not followed."""
    addresses = addresses_of(url, allow_private=allow_private)
    return _within(TIME_LIMIT_SECONDS, _exchange(url, addresses, body, headers))


def get(
    url: str,
    headers: Mapping[str, str],
    *,
    allow_private: bool,
    max_bytes: int,
    seconds: float,
    meanwhile: Callable[[], None],
) -> httpx2.Response:
    """The answer, with its body if it is a success. A redirect is not followed.

    ``meanwhile`` is called often, and ends the wait by raising.
    """
    addresses = addresses_of(url, allow_private=allow_private)
    return _within(seconds, _download(url, addresses, headers, max_bytes), meanwhile)


def _within(
    seconds: float, exchange: Awaitable[T], meanwhile: Callable[[], None] = lambda: None
) -> T:
    """An HTTP client limits each read, so a server that drips bytes could hold it for ever."""
    try:
        with asyncio.Runner() as runner:  # It cancels what is left.
            task = runner.get_loop().create_task(asyncio.wait_for(exchange, seconds))
            while not runner.run(asyncio.wait([task], timeout=POLL_SECONDS))[0]:
                meanwhile()  # Outside the loop, where it may use the database.
            return task.result()
    except TimeoutError:
        raise Unreachable(f"No answer came within {round(seconds, 1):g} seconds.") from None
    except (httpx2.RequestError, httpx2.InvalidURL, UnicodeError) as error:  # Also of a Location.
        reason = str(error)[:200] or type(error).__name__
        raise Unreachable(f"The request failed: {reason}") from None


def addresses_of(url: str, *, allow_private: bool) -> list[str]:
    target = parse_url(url)
    release_connection()  # For the look-up, and for the call that follows it.
    try:
        addresses = resolve(target.raw_host.decode())
    except (OSError, UnicodeError):
        raise Unreachable(f"The name {target.host} could not be resolved.") from None
    if not allow_private:
        require_public(target.host, addresses)
    return addresses


def resolve(host: str) -> list[str]:
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


def pinned_client(addresses: Sequence[str]) -> httpx2.AsyncClient:
    """A client that connects only to these checked addresses. The caller bounds its time."""
    return httpx2.AsyncClient(
        transport=_AsyncPinnedTransport(addresses),
        headers={"User-Agent": "Agentweaver"},
        timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
        trust_env=False,
    )


class BoundedStream(httpx2.AsyncByteStream):
    """A response's body, which breaks off at a size. Ask for it uncompressed."""

    def __init__(
        self, response: httpx2.Response, max_bytes: int, on_excess: Callable[[], None]
    ) -> None:
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        self._stream, self._max_bytes, self._on_excess = response.stream, max_bytes, on_excess

    async def __aiter__(self) -> AsyncIterator[bytes]:
        room = self._max_bytes
        async for chunk in self._stream:
            if (room := room - len(chunk)) < 0:
                self._on_excess()
                raise httpx2.ReadError(f"The body is larger than {self._max_bytes:,} bytes.")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


class PinnedTransport(httpx2.HTTPTransport):
    """The name, which might now resolve elsewhere, is only said."""

    def __init__(self, addresses: Sequence[str]) -> None:
        super().__init__(verify=ssl_context(trust_env=False), trust_env=False)
        self._addresses = addresses

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        for address in self._addresses[:-1]:
            with suppress(httpx2.ConnectError, httpx2.ConnectTimeout):
                return super().handle_request(_aimed(request, address))
        return super().handle_request(_aimed(request, self._addresses[-1]))


class _AsyncPinnedTransport(httpx2.AsyncHTTPTransport):
    def __init__(self, addresses: Sequence[str]) -> None:
        super().__init__(verify=ssl_context(trust_env=False), trust_env=False)
        self._addresses = addresses

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        for address in self._addresses[:-1]:
            with suppress(httpx2.ConnectError, httpx2.ConnectTimeout):
                return await super().handle_async_request(_aimed(request, address))
        return await super().handle_async_request(_aimed(request, self._addresses[-1]))


def _aimed(request: httpx2.Request, address: str) -> httpx2.Request:
    return httpx2.Request(
        request.method,
        request.url.copy_with(host=address),
        headers=request.headers,
        stream=request.stream,
        extensions={**request.extensions, "sni_hostname": request.url.raw_host.decode()},
    )


async def _exchange(
    url: str, addresses: Sequence[str], body: bytes, headers: Mapping[str, str]
) -> int:
    async with (
        pinned_client(addresses) as client,
        client.stream("POST", url, content=body, headers=headers) as response,
    ):
        return response.status_code


async def _download(
    url: str, addresses: Sequence[str], headers: Mapping[str, str], max_bytes: int
) -> httpx2.Response:
    """It unpacks the body itself, since the client would do that without a limit."""
    body = bytearray()
    async with (
        pinned_client(addresses) as client,
        client.stream("GET", url, headers={**headers, "Accept-Encoding": "gzip"}) as response,
    ):
        packing = response.headers.pop("Content-Encoding", "identity").lower()
        if response.is_success:
            async for chunk in response.aiter_raw():
                body += chunk
                if len(body) > max_bytes:
                    break
    content = bytes(body)
    if 0 < len(content) <= max_bytes:
        try:
            content = _unpacked(content, packing, max_bytes + 1)
        except (zlib.error, gzip.BadGzipFile, EOFError):
            raise Unreachable("The answer's compression is damaged.") from None
    if len(content) > max_bytes:
        raise Refusal("too_large", f"The answer is larger than {max_bytes:,} bytes.")
    return httpx2.Response(response.status_code, headers=response.headers, content=content)


def _unpacked(content: bytes, packing: str, limit: int) -> bytes:
    if packing in ("gzip", "x-gzip"):
        return gzip.GzipFile(fileobj=BytesIO(content)).read(limit)
    if packing == "deflate":
        has_header = content[0] & 0x0F == zlib.DEFLATED  # Some servers leave it off.
        unpacker = zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
        content = unpacker.decompress(content, limit)
        if len(content) < limit and not unpacker.eof:
            raise EOFError
    elif packing in ("br", "zstd", "compress") or "," in packing:
        raise Unreachable("The answer is compressed in a way that was not asked for.")
    return content


def url_problem(url: str) -> str:
    advice = "A base URL looks like https://example.com/v1 or http://127.0.0.1:8080/v1."
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            return advice
    except ValueError:
        return advice
    if "@" in parts.netloc or "?" in url or "#" in url:
        return "A base URL cannot hold a password, a query or a fragment. Give the key separately."
    if parts.path.rstrip("/").endswith("/chat/completions"):
        return "Leave /chat/completions off the end of the base URL."
    return "" if url.isprintable() and " " not in url else advice
