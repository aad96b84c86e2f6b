"""Requests to our own REST API, made in this process on behalf of an MCP client.

They pass through all of Django, so tokens, scopes, rate limits and roles are REST's own.
"""

import asyncio
import json
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import httpx2

from agentweaver.asgi_middleware import Application
from projects.refusals import Refusal
from projects.web.limits import require_short_address

FORWARDED = (b"authorization", b"host", b"x-forwarded-for", b"x-forwarded-proto")


@dataclass(frozen=True)
class RestClient:
    django: Application
    scope: Any
    """The ASGI scope of the MCP request."""

    async def request(
        self, method: str, path: str, fields: dict[str, Any] | None = None, key: str = ""
    ) -> Any:
        """The answer's JSON. An error of the API is raised as the refusal that it was."""
        headers = [pair for pair in self.scope["headers"] if pair[0] in FORWARDED]
        headers.append((b"content-type", b"application/json"))
        if key:
            headers.append((b"idempotency-key", key.encode(errors="replace")))
        has_body = method not in ("GET", "DELETE")
        query = {} if has_body else _query(fields or {})
        # Before httpx, which has errors of its own for a very long one.
        require_short_address(f"{path}?{urlencode(query, errors='replace')}")
        request = httpx2.Request(
            method,
            f"{self.scope['scheme']}://localhost{path}",
            headers=headers,
            params=query,
            content=json.dumps(fields or {}) if has_body else None,
        )
        transport = httpx2.ASGITransport(self.django, client=self.scope["client"])
        # Django, if cancelled, never ends the request, and so never returns its connection.
        response = await asyncio.shield(transport.handle_async_request(request))
        await response.aread()
        answer = _read(response)
        if not response.is_success:
            code = answer.pop("error", "request_failed")
            message = answer.pop("message", response.reason_phrase)
            refusal = Refusal(code, message)
            refusal.status, refusal.details = response.status_code, answer
            raise refusal
        if count := response.headers.get("X-Total-Count"):
            page = {"items": answer} if isinstance(answer, list) else answer
            return page | {"total_count": int(count)}
        return answer


def _query(fields: dict[str, Any]) -> dict[str, Any]:
    """Of a list, REST would read only the last item."""
    for name, value in fields.items():
        if isinstance(value, list | dict):
            raise Refusal("invalid_request", f"{name}: Give one value, not a list or an object.")
    return {name: value for name, value in fields.items() if value is not None}


def _read(response: httpx2.Response) -> Any:
    if not response.content:
        return {"done": True} if response.is_success else {}
    if "json" in response.headers.get("Content-Type", ""):
        return response.json()
    if not response.is_success:
        return {}
    is_binary = b"\0" in response.content
    return {"is_binary": is_binary, "content": None if is_binary else response.text}
