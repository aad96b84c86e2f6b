"""The way in for an MCP client that can only start a command."""

import asyncio
import os
from typing import Annotated
from urllib.parse import urlencode

import typer


def mcp(
    url: Annotated[
        str,
        typer.Option(
            metavar="BASE",
            envvar="AGENTWEAVER_URL",
            help="The address at which you reach the server.",
        ),
    ] = "http://127.0.0.1:8000",
    toolsets: Annotated[
        str, typer.Option(metavar="NAMES", help="List only these, such as projects,runs.")
    ] = "",
) -> None:
    """Speak MCP on standard input and output for a running server, with AGENTWEAVER_TOKEN."""
    if not url.lower().startswith(("http://", "https://")):
        raise typer.BadParameter("It must start with http:// or https://.", param_hint="--url")
    token = os.environ.get("AGENTWEAVER_TOKEN", "").strip()
    if not (token and token.isascii() and token.isprintable()):
        message = "Set AGENTWEAVER_TOKEN to an API token. `agentweaver token` prints one."
        typer.echo(f"Error: {message}", err=True)
        raise typer.Exit(1)
    from agentweaver.mcp_server.bridge import bridge

    address = url.rstrip("/").removesuffix("/mcp") + "/mcp"
    query = f"?{urlencode({'toolsets': toolsets})}" if toolsets else ""
    asyncio.run(bridge(address + query, token))
