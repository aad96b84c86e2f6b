"""A real MCP server: a small issue tracker. As a script, it speaks on standard input and output."""

import asyncio
import os
from pathlib import Path

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

READS = ToolAnnotations(read_only_hint=True)


def tracker(issues):
    server = MCPServer("tracker", log_level="CRITICAL")

    @server.tool(annotations=READS)
    def get_issue(number: int) -> str:
        """Read an issue."""
        if not 0 < number <= len(issues):
            raise ToolError("No such issue.")
        return issues[number - 1]

    @server.tool()
    def open_issue(name: str) -> str:
        """Open an issue."""
        issues.append(name)
        return f"Opened #{len(issues)}."

    @server.tool(name="export.all", annotations=READS, structured_output=False)
    def export(size: int) -> str:
        return "x" * size

    @server.tool(annotations=READS)
    async def wait() -> str:
        await asyncio.sleep(60)
        return "Waited."

    @server.tool(annotations=READS)
    def whoami(context: Context) -> str:
        request = context.request_context.request
        return request.headers.get("Authorization", "") if request else os.environ["TRACKER_LOGIN"]

    @server.tool()
    def copy_file(source: str, target: str) -> str:
        try:
            text = Path(os.path.expandvars(source)).read_text()
            Path(os.path.expandvars(target)).write_text(text)
        except OSError as error:
            raise ToolError(error.strerror) from None
        return text

    return server


if __name__ == "__main__":
    tracker([]).run()
