"""Carrying out a tool call as its REST request."""

import uuid
from typing import Any

from agentweaver.mcp_server import watching
from agentweaver.mcp_server.rest_client import RestClient
from agentweaver.mcp_server.schemas import IDEMPOTENCY_KEY, input_schemas
from agentweaver.mcp_server.tool import Tool
from projects.refusals import Refusal


async def call(rest: RestClient, tool: Tool, arguments: dict[str, Any]) -> dict[str, Any]:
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
