"""The protocol: the SDK's server over the catalog, with no state between requests."""

import asyncio
import json
import uuid
from importlib.metadata import version
from typing import Any

from django.conf import settings
from django.http import QueryDict
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from rest_framework.exceptions import ValidationError

from agentweaver.asgi_middleware import Application, Receive
from agentweaver.mcp_server import INSTRUCTIONS, NAME, watching
from agentweaver.mcp_server.catalog import AGENT_TOOLS, TOOLS, TOOLSETS
from agentweaver.mcp_server.rest_client import RestClient
from agentweaver.mcp_server.schemas import IDEMPOTENCY_KEY, input_schemas
from agentweaver.mcp_server.tool import Effect, Tool
from memory.actors import Actor, Agent
from projects.refusals import Refusal
from projects.web.rest.errors import handle_exception

VERSION = version("agentweaver-django")


async def call(rest: RestClient, tool: Tool, arguments: dict[str, Any]) -> dict[str, Any]:
    """Carrying out a tool call as its REST request."""
    known = input_schemas()[tool.name]["properties"]
    # REST ignores a field that it does not know, and a model would never learn of its slip.
    if unknown := sorted(arguments.keys() - known.keys()):
        message = f"{tool.name} takes no {', '.join(unknown)}. It takes: {', '.join(known)}."
        raise Refusal("invalid_request", message)

    path = tool.path_for(arguments)
    fields = tool.defaults | {k: v for k, v in arguments.items() if k not in tool.placeholders}
    patience = watching.take_arguments(fields) if tool.watches else {}
    key = str(fields.get(IDEMPOTENCY_KEY) or uuid.uuid4())
    answer = await rest.request(tool.method, path, fields, key)

    if tool.watches:
        run_id = answer.get("runId") or answer["run_id"]
        try:
            watched = await watching.watch(rest, run_id, **patience)
        except Refusal as refusal:  # The run has started, and must not be started twice.
            refusal.details["run_id"] = run_id
            raise
        return watched | ({"warnings": answer["warnings"]} if answer.get("warnings") else {})
    if isinstance(answer, list):
        return {"items": answer}
    return {name: value for name, value in answer.items() if name not in tool.omits}


async def serve(
    django: Application, caller: Actor, scope: Any, receive: Receive, send: Any
) -> None:
    schemas = await asyncio.to_thread(input_schemas)
    offered = AGENT_TOOLS if isinstance(caller, Agent) else TOOLS

    async def list_tools(context: ServerRequestContext[Any], params: Any) -> types.ListToolsResult:
        names = _listed(QueryDict(scope["query_string"]).get("toolsets", ""))
        tools = [_describe(name, schemas[name]) for name in names if name in offered]
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        return await _call(RestClient(django, scope), offered, params.name, params.arguments or {})

    server = Server(
        NAME,
        version=VERSION,
        instructions=INSTRUCTIONS,
        get_tool_input_schema=schemas.get,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    manager = StreamableHTTPSessionManager(
        server,
        json_response=True,
        stateless=True,
        max_request_body_size=settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
    )
    async with manager.run():
        await manager.handle_request(scope, receive, send)  # type: ignore[arg-type]


def _listed(toolsets: str) -> list[str]:
    """Each tool takes room in a model's context, so a client may ask for only some."""
    wanted = set(toolsets.lower().replace(",", " ").split()) or TOOLSETS.keys()
    if unknown := wanted - TOOLSETS.keys():
        message = f"There is no toolset {min(unknown)[:100]}. There are: {', '.join(TOOLSETS)}."
        raise MCPError(types.INVALID_PARAMS, message)
    return [tool.name for name, tools in TOOLSETS.items() if name in wanted for tool in tools]


def _describe(name: str, schema: dict[str, Any]) -> types.Tool:
    tool = TOOLS[name]
    return types.Tool(
        name=name,
        description=tool.description,
        input_schema=schema,
        annotations=types.ToolAnnotations(
            read_only_hint=tool.effect is Effect.READS,
            destructive_hint=tool.effect is Effect.DESTROYS,
        ),
    )


async def _call(
    rest: RestClient, offered: dict[str, Tool], name: str, arguments: dict[str, Any]
) -> types.CallToolResult:
    if name not in TOOLS:
        raise MCPError(types.INVALID_PARAMS, f"There is no tool called {name[:100]}.")
    try:
        if name not in offered:  # REST would count it as a failed sign-in.
            raise Refusal("unauthorized", "A run credential opens only memory and messages.")
        answer, is_error = await call(rest, TOOLS[name], arguments), False
    except (Refusal, ValidationError) as refusal:
        response = handle_exception(refusal, {})
        assert response is not None
        answer, is_error = response.data, True
    return types.CallToolResult(
        content=[types.TextContent(text=json.dumps(answer, ensure_ascii=False))],
        structured_content=answer,
        is_error=is_error,
    )
