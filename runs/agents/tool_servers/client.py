"""A conversation with one MCP server, for code that is not asynchronous."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, TypeVar

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, types

from projects.base.connections import release_connection
from projects.refusals import Refusal
from runs.agents.tool_servers.links import CommandLink, HttpLink, Link
from runs.agents.tool_servers.models import ListedTool, ToolServer

T = TypeVar("T")

START_SECONDS = 60.0  # A command may have to download its package first.
POLL_SECONDS = 0.1
MAX_LISTED = 500
MAX_PAGES = 20
MAX_DESCRIPTION = 2000


class Connection(closing["Connection"]):
    """Opens on first use, and again after a failure. Any failure is raised as a ``Refusal``."""

    def __init__(
        self,
        server: ToolServer,
        worktree: Path | None = None,
        should_stop: Callable[[], bool] = lambda: False,
    ) -> None:
        super().__init__(self)
        self._server, self._worktree, self._should_stop = server, worktree, should_stop
        self._resources = ExitStack()
        self._client: Client | None = None

    def open(self) -> Client:
        if self._client and not self._holder.done():
            return self._client
        self.close()
        server, ready = self._server, Future[Client]()
        link = HttpLink(server) if server.url else CommandLink(server, self._worktree)
        self._link: Link = self._resources.enter_context(link)
        release_connection()
        self._portal = self._resources.enter_context(start_blocking_portal())
        self._holder: Future[None] = self._portal.start_task_soon(self._hold, ready)
        self._resources.callback(self._holder.cancel)
        self._client = self._wait(ready, min(START_SECONDS, server.timeout_seconds * 2))
        return self._client

    def close(self) -> None:
        self._client = None
        self._resources.close()

    def list_tools(self) -> list[ListedTool]:
        return self._request(_list_tools, self._server.timeout_seconds)

    def call(
        self, name: str, arguments: dict[str, Any], seconds: float, meta: Any = None
    ) -> tuple[str, bool]:
        """The result as text, and whether the tool says that it failed."""
        result = self._request(lambda client: client.call_tool(name, arguments, meta=meta), seconds)
        return _text_of(result), result.is_error

    async def _hold(self, ready: Future[Client]) -> None:
        """The SDK's client must be entered and left by one task."""
        async with Client(self._link.transport(), validate_tool_results=False) as client:
            ready.set_result(client)
            await asyncio.Event().wait()

    def _request(self, request: Callable[[Client], Awaitable[T]], seconds: float) -> T:
        client = self.open()
        release_connection()
        answer = self._portal.start_task_soon(request, client)
        try:
            return self._wait(answer, seconds)
        finally:
            answer.cancel()

    def _wait(self, answer: Future[T], seconds: float) -> T:
        deadline = time.monotonic() + seconds
        either: list[Future[Any]] = [answer, self._holder]
        while not wait(either, POLL_SECONDS, FIRST_COMPLETED).done:
            if self._should_stop() or time.monotonic() >= deadline:
                answer.cancel()
                self.close()
                raise Refusal("timed_out", f"No answer came within {seconds:g} seconds.")
        error = (answer if answer.done() else self._holder).exception()
        if error is None:
            return answer.result()
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        is_answer = isinstance(error, MCPError) and error.code != types.CONNECTION_CLOSED
        if is_answer and self._client and not self._link.problem:
            raise Refusal("rejected", f"It answered with an error: {str(error)[:2000]}")
        self.close()
        raise Refusal("unreachable", self._link.problem or _reason(error))


def _reason(error: BaseException) -> str:
    if isinstance(error, Refusal):
        return error.message
    if isinstance(error, httpx2.RequestError):
        return f"The request failed: {str(error)[:300] or type(error).__name__}"
    return f"It did not answer as an MCP server: {str(error)[:300] or type(error).__name__}"


async def _list_tools(client: Client) -> list[ListedTool]:
    tools: dict[str, ListedTool] = {}
    cursor = None
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        for tool in page.tools:
            tools[tool.name] = ListedTool(
                name=tool.name,
                description=(tool.description or "")[:MAX_DESCRIPTION],
                input_schema=tool.input_schema,
                read_only_hint=bool(tool.annotations and tool.annotations.read_only_hint),
            )
        if len(tools) > MAX_LISTED:
            break
        if not (cursor := page.next_cursor):
            return list(tools.values())
    raise Refusal("too_many_tools", f"It lists more than {MAX_LISTED} tools or {MAX_PAGES} pages.")


def _text_of(result: types.CallToolResult) -> str:
    if not result.content and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(map(_text_of_block, result.content))


def _text_of_block(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text):
            return text
        case types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink(uri=uri):
            return f"[A link to {uri}]"
    return f"[Content of type {block.type}, which cannot be shown.]"
