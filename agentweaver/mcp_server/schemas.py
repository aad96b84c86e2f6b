"""Each tool's input schema, cut from the OpenAPI document and so from the serializers."""

from functools import cache
from typing import Any

from agentweaver.mcp_server import watching
from agentweaver.mcp_server.catalog import TOOLS
from agentweaver.mcp_server.tool import PLACEHOLDER, Tool
from projects.web.openapi.views import document

Schema = dict[str, Any]

IDEMPOTENCY_KEY = "idempotency_key"


@cache
def input_schemas() -> dict[str, Schema]:
    paths = {_shape(path): path for path in document()["paths"]}
    components = document()["components"]["schemas"]
    schemas = {}
    for tool in TOOLS.values():
        path = paths[_shape(tool.path)]
        operation = document()["paths"][path][tool.method.lower()]
        inputs = [operation.get("parameters", []), _body(operation)]
        schemas[tool.name] = _input_schema(tool, path, *_plain(inputs, components))
    return schemas


def _input_schema(tool: Tool, path: str, parameters: list[Schema], body: Schema) -> Schema:
    types = {each["name"]: each["schema"]["type"] for each in parameters if each["in"] == "path"}
    names = zip(tool.placeholders, PLACEHOLDER.findall(path), strict=True)
    properties: Schema = {ours: {"type": types[theirs]} for ours, theirs in names}
    required = [*tool.placeholders, *body.get("required", [])]
    for parameter in parameters:
        about = {key: parameter[key] for key in ["description"] if key in parameter}
        if parameter["in"] == "query":
            properties[parameter["name"]] = parameter["schema"] | about
            required += [parameter["name"]] if parameter.get("required") else []
        elif parameter["name"] == "Idempotency-Key":
            about = {"description": "A repeated call with the same key starts no second job."}
            properties[IDEMPOTENCY_KEY] = {"type": "string"} | about
    for name, field in body.get("properties", {}).items():
        if not field.get("readOnly") and name in (tool.only or [name]):
            properties[name] = field
    for name, value in tool.defaults.items():
        properties[name] |= {"default": value}
    if tool.watches:
        properties |= watching.ARGUMENTS
    return {
        "type": "object",
        "properties": properties,
        "required": [name for name in properties if name in required],
        "additionalProperties": False,
    }


def _shape(path: str) -> str:
    return PLACEHOLDER.sub("{}", path)


def _body(operation: Schema) -> Any:
    content = operation.get("requestBody", {}).get("content", {})
    return content.get("application/json", {}).get("schema", {})


def _plain(schema: Any, components: Schema) -> Any:
    """With references written out, since many clients and models follow none."""
    match schema:
        case {"$ref": reference, **others}:
            return _plain(components[reference.rpartition("/")[2]] | others, components)
        case {"allOf": [only], **others}:
            return _plain(only | others, components)
        case dict():
            return {k: _plain(v, components) for k, v in schema.items() if k != "x-spec-enum-id"}
        case list():
            return [_plain(item, components) for item in schema]
    return schema
