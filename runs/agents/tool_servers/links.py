"""The two ways to a server: a guarded HTTP client, and the pipes of a sandboxed command.

The SDK's own would call any address, start a command unconfined, and read a message of any size.
"""

import asyncio
from abc import abstractmethod
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from pathlib import Path
from typing import Any

import anyio
import httpx2
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp import types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage

from projects.base import outbound
from projects.base.storable import storable_json
from projects.settings.reading import host_access
from runs.agents.tool_servers.models import ToolServer
from runs.workspace.sandbox import Sandbox
from runs.workspace.workspace import Workspace, closed_paths

MAX_MESSAGE_BYTES = 4 * 1024 * 1024


class Link(ExitStack):
    problem = ""
    """Why the last request failed, where the link knows more than the SDK tells."""

    @abstractmethod
    def transport(self) -> Any: ...

    def note_excess(self) -> None:
        self.problem = f"It sent a message larger than {MAX_MESSAGE_BYTES:,} bytes."


class HttpLink(Link):
    def __init__(self, server: ToolServer) -> None:
        super().__init__()
        self._url, self._headers = server.url, server.secrets()
        self._addresses = outbound.addresses_of(server.url, allow_private=server.allow_private)

    @asynccontextmanager
    async def transport(self) -> AsyncIterator[Any]:
        http = outbound.pinned_client(self._addresses)
        # Uncompressed, so that the bytes counted are the bytes held.
        http.headers.update({**self._headers, "Accept-Encoding": "identity"})
        http.event_hooks["response"] = [self._inspect]
        async with (
            http,
            streamable_http_client(self._url, http_client=http, max_sse_event_size=None) as streams,
        ):
            yield streams

    async def _inspect(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            is_refused = not response.is_success
            self.problem = f"It answered with status {response.status_code}." if is_refused else ""
        response.headers.pop("Content-Encoding", None)
        response.stream = _Storable(
            outbound.BoundedStream(response, MAX_MESSAGE_BYTES, self.note_excess)
        )


class _Storable(httpx2.AsyncByteStream):
    """A line at a time, since a chunk may end within an escape."""

    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        line = bytearray()
        async for chunk in self._stream:
            for piece in chunk.splitlines(keepends=True):
                line += piece
                if line.endswith((b"\r", b"\n")):
                    yield storable_json(line).encode()
                    line.clear()
        yield storable_json(line).encode()

    async def aclose(self) -> None:
        await self._stream.aclose()


class CommandLink(Link):
    """The command has a folder and a package cache of its own, and can only read the worktree.

    Run in the worktree, it would load what an agent wrote there, and hand that its secrets.
    """

    def __init__(self, server: ToolServer, worktree: Path | None) -> None:
        super().__init__()
        project, folder = server.project, server.directory / "files"
        folder.mkdir(parents=True, exist_ok=True)
        sandbox = Sandbox(
            worktree=folder,
            cache=server.directory / "cache",
            readable=[*filter(None, [worktree]), *host_access(project).readable_paths],
            hidden=closed_paths(),
            backend=Workspace(project, server.name).backend,
        )
        variables = {**server.secrets(), "AGENTWEAVER_WORKTREE": str(worktree or folder)}
        command = ["/bin/sh", "-c", server.command]
        self._peer = self.enter_context(
            sandbox.start(command, network=server.has_network, variables=variables)
        )

    @asynccontextmanager
    async def transport(self) -> AsyncIterator[Any]:
        loop, lines = asyncio.get_running_loop(), asyncio.StreamReader(MAX_MESSAGE_BYTES)
        protocol = asyncio.StreamReaderProtocol(lines)
        stdout, _ = await loop.connect_read_pipe(lambda: protocol, self._peer.stdout)
        stdin, _ = await loop.connect_write_pipe(asyncio.Protocol, self._peer.stdin)
        arriving, inbox = anyio.create_memory_object_stream[SessionMessage]()
        outbox, leaving = anyio.create_memory_object_stream[SessionMessage]()
        with closing(stdout), closing(stdin), inbox, outbox:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._read, lines, arriving)
                tasks.start_soon(self._write, leaving, stdin)
                yield inbox, outbox
                tasks.cancel_scope.cancel()

    async def _read(
        self, lines: asyncio.StreamReader, arriving: MemoryObjectSendStream[SessionMessage]
    ) -> None:
        with arriving:
            try:
                async for line in lines:
                    with suppress(ValueError):  # Many a server prints a banner or its log here.
                        text = storable_json(line)
                        message = types.jsonrpc_message_adapter.validate_json(text, by_name=False)
                        await arriving.send(SessionMessage(message))
            except ValueError:
                self.note_excess()
            else:
                self.problem = f"Its command ended. {self._peer.complaint()}".strip()

    async def _write(
        self, leaving: MemoryObjectReceiveStream[SessionMessage], stdin: asyncio.WriteTransport
    ) -> None:
        with leaving:
            async for each in leaving:
                text = each.message.model_dump_json(by_alias=True, exclude_unset=True)
                stdin.write(f"{text}\n".encode())
