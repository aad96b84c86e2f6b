"""An MCP server on standard input and output that hands each request on to ``/mcp``."""

import json
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any, TypeVar

import httpx2
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.types.version import LATEST_MODERN_VERSION

from agentweaver.mcp_server import INSTRUCTIONS, NAME
from projects.refusals import Refusal

T = TypeVar("T")

TIMEOUT = httpx2.Timeout(600, connect=10)  # Longer than run_watch can wait.


async def bridge(url: str, token: str) -> None:
    async def list_tools(context: ServerRequestContext[Any], params: Any) -> types.ListToolsResult:
        try:
            return await _ask(url, token, lambda client: client.list_tools())
        except Refusal as refusal:
            raise MCPError(types.INTERNAL_ERROR, refusal.message) from None

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            return await _ask(url, token, lambda c: c.call_tool(params.name, params.arguments))
        except Refusal as refusal:
            answer = {"error": refusal.code, "message": refusal.message}
            text = types.TextContent(text=json.dumps(answer))
            return types.CallToolResult(content=[text], structured_content=answer, is_error=True)

    server = Server(
        NAME,
        version=version("agentweaver-django"),
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


async def _ask(url: str, token: str, request: Callable[[Client], Awaitable[T]]) -> T:
    """Connects afresh each time, so that the bridge outlives a restart of the server."""
    statuses: list[int] = []

    async def note(response: httpx2.Response) -> None:
        statuses.append(response.status_code)

    http = httpx2.AsyncClient(
        headers={"Authorization": f"Bearer {token}"},
        timeout=TIMEOUT,
        event_hooks={"response": [note]},
    )
    transport = streamable_http_client(url, http_client=http, keep_open_on_network_error=True)
    client = Client(transport, mode=LATEST_MODERN_VERSION, validate_tool_results=False)
    async with http, client:
        try:
            return await request(client)
        except MCPError as error:
            failure = error
    match statuses:
        case []:
            message = (
                f"Nothing answers at {url}. Is `agentweaver serve` running? If it stopped only "
                "now, the request may have been carried out."
            )
            raise Refusal("unreachable", message)
        case [*_, 401]:
            raise Refusal("unauthorized", f"{url} does not accept the token in AGENTWEAVER_TOKEN.")
        case [*_, 403]:
            message = f"{url} is forbidden. Is its host in the server's AGENTWEAVER_ALLOWED_HOSTS?"
            raise Refusal("forbidden", message)
        case [*_, 413]:
            raise Refusal("request_too_large", f"The request is larger than {url} accepts.")
        case [*_, 429]:
            raise Refusal("rate_limited", f"{url} has had too many requests. Try in a minute.")
        case [*_, 200 | 400]:
            raise failure
    raise Refusal("unreachable", f"{url} answered with status {statuses[-1]}.")
