"""A forge's REST API. Every GET is conditional, and an unchanged answer costs no rate limit."""

import json
import os
import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from itertools import count, islice
from typing import Any, NamedTuple

import httpx2
from django.views.decorators.debug import sensitive_variables

from projects.base import outbound
from projects.base.connections import release_connection
from projects.base.faults import FaultPoint
from projects.base.secrets.masking import mask
from projects.repository.forge.errors import (
    SECONDARY_LIMIT_SECONDS,
    ForgeError,
    RateLimited,
    Unavailable,
)

TIMEOUT_SECONDS = 20
DEADLINE_SECONDS = 60
MAX_ANSWER_BYTES = 32 * 1024 * 1024
PAGE_SIZE = 100
ANSWERS_KEPT = 2048
SPARE_SHARE = 0.2


class Answer(NamedTuple):
    status: int
    headers: httpx2.Headers
    content: bytes


@dataclass
class _Known:
    """The last answer to one GET with one credential."""

    answer: Answer | None = None


@dataclass
class _Allowance:
    """Until when a credential has no requests to spare."""

    tight_until: float = 0.0


@dataclass(frozen=True)
class Client:
    base: str
    token: str = field(repr=False)
    forge: str = "GitHub"
    headers: Mapping[str, str] = field(default_factory=dict)
    size_parameter: str = "per_page"
    is_public_only: bool = False
    """Whoever typed the address may not reach the server's own network."""

    def get(self, path: str, **query: str | int) -> Any:
        return self._json(self._get(path, query))

    def post(self, path: str, **body: object) -> Any:
        return self._write("POST", path, body)

    def patch(self, path: str, **body: object) -> Any:
        return self._write("PATCH", path, body)

    def delete(self, path: str) -> None:
        self._successful(self.send("DELETE", self.base + path))

    def items(self, path: str, limit: int, *, within: str = "", **query: str | int) -> list[Any]:
        """The first ``limit`` items of a list, however many pages they take."""
        return list(islice(self.walk(path, min(limit, PAGE_SIZE), within=within, **query), limit))

    def walk(
        self, path: str, size: int = PAGE_SIZE, /, *, within: str = "", **query: str | int
    ) -> Iterator[Any]:
        """``within`` is the list's key, where a page is an object."""
        seen = 0
        for page in count(1):
            answer = self._get(path, {**query, self.size_parameter: size, "page": page})
            body = self._json(answer)
            items = (body[within] if within else body) or []
            if not isinstance(items, list):
                raise self.not_an_api()
            yield from items
            seen += len(items)
            # Some of Gitea's lists have no links, and say only how long they are.
            has_more = 'rel="next"' in answer.headers.get("link", "")
            # The links are those that were kept. A full page may have gained a next one since.
            has_more |= answer.status == 304 and len(items) == size
            if not items or not (has_more or seen < int(answer.headers.get("x-total-count", 0))):
                return

    def text(self, path: str) -> str:
        """A long one loses its start. The credential does not follow to where it is stored."""
        answer = self.send("GET", self.base + path, keep_end=True)
        if answer.status == 302:
            stored_at = _location(self.base + path, answer)
            answer = self.send("GET", stored_at, keep_end=True, is_anonymous=True)
        return self._successful(answer).content.decode("utf-8-sig", errors="replace")

    def require_spare_requests(self) -> None:
        if (seconds := _allowance(self.token).tight_until - time.time()) > 0:
            raise RateLimited(self.forge, seconds)

    def _get(self, path: str, query: Mapping[str, str | int]) -> Answer:
        url = str(httpx2.URL(self.base + path, params=query or None))
        known = _known(self.token, url)
        earlier = known.answer
        condition = {"If-None-Match": earlier.headers["etag"]} if earlier else {}
        answer = self.send("GET", url, headers=condition)
        if earlier and answer.status == 304:
            return Answer(304, earlier.headers, zlib.decompress(earlier.content))
        # A renamed repository redirects. The credential follows only within the same API.
        moved_to = _location(url, answer)
        if answer.status in (301, 302, 307) and moved_to.startswith(f"{self.base}/"):
            return self._successful(self.send("GET", moved_to))
        if "etag" in self._successful(answer).headers:
            known.answer = answer._replace(content=zlib.compress(answer.content, 1))
        return answer

    def _write(self, method: str, path: str, body: object) -> Any:
        FaultPoint.FORGE_ASKED.reach(method)
        answer = self.send(method, self.base + path, json=body)
        FaultPoint.FORGE_ANSWERED.reach(method)
        return self._json(self._successful(answer))

    @sensitive_variables()
    def send(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        is_anonymous: bool = False,
        keep_end: bool = False,
        **options: Any,
    ) -> Answer:
        credential = {} if is_anonymous else {"Authorization": f"Bearer {self.token}"}
        headers = {"User-Agent": "Agentweaver", **self.headers, **credential, **(headers or {})}
        release_connection()
        try:
            http = _http(os.getpid(), httpx2.URL(url).host, tuple(self.addresses_of(url)))
            with http.stream(method, url, headers=headers, **options) as response:
                content = self._read(response, keep_end=keep_end)
        except (httpx2.RequestError, httpx2.InvalidURL) as error:
            reason = mask(str(error), [self.token]) or type(error).__name__
            raise Unavailable(f"{self.forge} did not answer at {self.base}: {reason}") from None
        self._note_allowance(response.headers)
        return Answer(response.status_code, response.headers, content)

    def addresses_of(self, url: str) -> Sequence[str]:
        """The checked ones to connect to. Empty if any will do."""
        try:
            return outbound.addresses_of(url, allow_private=False) if self.is_public_only else ()
        except outbound.Unreachable as trouble:
            raise Unavailable(trouble.message) from None
        except outbound.Forbidden as refusal:
            raise ForgeError(refusal.code, refusal.message) from None

    def _read(self, response: httpx2.Response, *, keep_end: bool) -> bytes:
        content, deadline = bytearray(), time.monotonic() + DEADLINE_SECONDS
        for chunk in response.iter_bytes():
            content += chunk
            if time.monotonic() > deadline:
                raise httpx2.ReadTimeout(f"The answer took over {DEADLINE_SECONDS} seconds.")
            if len(content) > MAX_ANSWER_BYTES and not keep_end:
                raise httpx2.ReadError(f"The answer is larger than {MAX_ANSWER_BYTES:,} bytes.")
            del content[:-MAX_ANSWER_BYTES]
        return bytes(content)

    def _note_allowance(self, headers: httpx2.Headers) -> None:
        with suppress(KeyError, ValueError):
            left, limit, reset = (
                int(headers[f"x-ratelimit-{name}"]) for name in ("remaining", "limit", "reset")
            )
            _allowance(self.token).tight_until = reset if left < limit * SPARE_SHARE else 0

    def _successful(self, answer: Answer) -> Answer:
        if not httpx2.codes.is_success(answer.status):
            raise self.failure(answer)
        return answer

    def failure(self, answer: Answer) -> ForgeError:
        status, said = answer.status, mask(_explanation(answer), [self.token])[:1000]
        if status in (403, 429) and (seconds := _wait_asked(answer, said)) is not None:
            return RateLimited(self.forge, seconds)
        message = f"{self.forge} answered {status}: {said}"
        if status >= 500:
            return Unavailable(message, status)
        if status == 401:
            message = f"{self.forge} does not accept the credential: {said}. It may have expired."
            return ForgeError("github_unauthorized", message, status)
        if status == 403 and (needs := answer.headers.get("x-accepted-github-permissions")):
            message += f". This needs the permission {needs}."
        return ForgeError("github_refused", message, status)

    def _json(self, answer: Answer) -> Any:
        try:
            return json.loads(answer.content)
        except (ValueError, RecursionError):
            raise self.not_an_api() from None

    def not_an_api(self) -> ForgeError:
        host = httpx2.URL(self.base).host
        message = f"{host} did not answer as {self.forge}'s API does. Check the API address."
        return ForgeError("github_not_an_api", message)


@lru_cache(maxsize=32)
def _http(process: int, host: str, addresses: tuple[str, ...]) -> httpx2.Client:
    """Its connections stay open. It serves every credential, so it keeps no cookie."""
    return httpx2.Client(
        transport=outbound.PinnedTransport(addresses) if addresses else None,
        verify=outbound.ssl_context(),
        timeout=TIMEOUT_SECONDS,
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
    )


@lru_cache(maxsize=ANSWERS_KEPT)
def _known(token: str, url: str) -> _Known:
    return _Known()


@lru_cache(maxsize=ANSWERS_KEPT)
def _allowance(token: str) -> _Allowance:
    return _Allowance()


def _location(url: str, answer: Answer) -> str:
    """Where a redirect leads. Back to ``url``, if it names no address."""
    with suppress(httpx2.InvalidURL):
        return str(httpx2.URL(url).join(answer.headers.get("location", "")))
    return url


def _explanation(answer: Answer) -> str:
    try:
        body = json.loads(answer.content)
        details = [_detail(error) for error in body.get("errors") or []]
        return ": ".join([body["message"], *details]).rstrip(".")
    except (ValueError, AttributeError, KeyError, TypeError, RecursionError):
        return httpx2.codes.get_reason_phrase(answer.status)


def _detail(error: str | dict[str, str]) -> str:
    if isinstance(error, str):
        return error
    return error.get("message") or f"{error.get('field')} is {error.get('code')}"


def _wait_asked(answer: Answer, said: str) -> float | None:
    """Seconds to wait, by the order that GitHub documents. None if this is no rate limit."""
    headers = answer.headers
    if headers.get("retry-after", "").isdecimal():
        return float(headers["retry-after"])
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(float(reset) - time.time(), 0) + 1
    if answer.status == 429 or "rate limit" in said.lower():
        return SECONDARY_LIMIT_SECONDS
    return None
