"""Lets a request with a good token through to the MCP server, which is loaded only then."""

import asyncio
import json
from importlib import import_module
from typing import Any

from channels.db import database_sync_to_async
from django.conf import settings
from django.http.request import split_domain_port, validate_host
from rest_framework.exceptions import AuthenticationFailed

from agentweaver.asgi_middleware import Application, Receive
from memory.actors import Actor
from memory.rest import ActorAuthentication
from projects.people.accounts.throttling import address_of, count_failed_sign_in, count_mcp_message
from projects.refusals import TooManyRequests

NO_TOKEN = "Send an API token as 'Authorization: Bearer TOKEN'. `agentweaver token` prints one."
CHALLENGE = (b"www-authenticate", b"Bearer")


@database_sync_to_async
def _admit(token: str, address: str) -> Actor:
    try:
        caller: Actor = ActorAuthentication().authenticate_credentials(token)[0]
    except AuthenticationFailed:
        count_failed_sign_in(address)
        raise
    count_mcp_message(caller)
    return caller


def with_mcp(django: Application) -> Application:
    async def application(scope: Any, receive: Receive, send: Any) -> None:
        if scope["path"] not in ("/mcp", "/mcp/"):
            return await django(scope, receive, send)
        headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
        if not all(map(_is_ours, _hosts(headers))):
            message = "The request's Host or Origin is not in AGENTWEAVER_ALLOWED_HOSTS."
            return await _refuse(send, 403, "forbidden", message)
        scheme, _, token = headers.get(b"authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return await _refuse(send, 401, "unauthorized", NO_TOKEN)
        try:
            caller = await _admit(token.strip(), address_of(scope))
        except AuthenticationFailed as failure:
            return await _refuse(send, 401, "unauthorized", str(failure.detail))
        except TooManyRequests as refusal:
            wait = (b"retry-after", str(refusal.details["retry_after"]).encode())
            return await _refuse(send, refusal.status, refusal.code, refusal.message, wait)
        # On a thread, since the first import would hold up every other request for a second.
        server = await asyncio.to_thread(import_module, "agentweaver.mcp_server.server")
        await server.serve(django, caller, scope, receive, send)
        return None

    return application


def _hosts(headers: dict[bytes, str]) -> list[str]:
    origin = [headers[b"origin"].partition("://")[2]] if b"origin" in headers else []
    return [headers.get(b"host", ""), *origin]


def _is_ours(host: str) -> bool:
    return validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)


async def _refuse(
    send: Any, status: int, code: str, message: str, header: tuple[bytes, bytes] = CHALLENGE
) -> None:
    headers = [(b"content-type", b"application/json"), header]
    body = json.dumps({"error": code, "message": message}).encode()
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
