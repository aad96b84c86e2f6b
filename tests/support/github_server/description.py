"""Holding requests and answers to GitHub's OpenAPI description of its REST API.

``make install-github-schemas`` fetches it.
"""

import json
import re
from pathlib import Path

from jsonschema import Draft4Validator, FormatChecker

FILE = (
    Path(__file__).parents[3]
    / ".venv/github-schemas/node_modules/@octokit/openapi/generated/api.github.com.json"
)
PLAIN = {"integer": 1, "number": 1, "boolean": False, "string": "-"}


class Description:
    def __init__(self):
        self._whole = json.loads(FILE.read_bytes())

    def _resolved(self, part):
        while "$ref" in part:
            steps, part = part["$ref"].split("/")[1:], self._whole
            for step in steps:
                part = part[step]
        return part

    def operation(self, method, path):
        """Of two that fit, the one with more fixed parts: issues/comments is not an issue."""
        fitting = [
            template
            for template, methods in self._whole["paths"].items()
            if method.lower() in methods and re.fullmatch(re.sub("{.*?}", "[^/]+", template), path)
        ]
        assert fitting, f"GitHub has no {method} {path}."
        return self._whole["paths"][min(fitting, key=lambda t: t.count("{"))][method.lower()]

    def check_request(self, operation, query, body):
        parameters = map(self._resolved, operation.get("parameters", ()))
        known = {each["name"]: each for each in parameters if each["in"] == "query"}
        schema = {"type": "object", "properties": {n: each["schema"] for n, each in known.items()}}
        schema["required"] = [name for name, each in known.items() if each.get("required")]
        numbers = {name: int(query[name]) for name in ("page", "per_page") if name in query}
        self._validate(query | numbers, self._strict(schema))
        assert numbers.get("per_page", 0) <= 100
        if body is not None or operation.get("requestBody", {}).get("required"):
            self._validate(body, self._schema_of(operation["requestBody"]))

    def answer_schema(self, operation, status):
        assert str(status) in operation["responses"], f"{operation['operationId']} has no {status}."
        answer = self._resolved(operation["responses"][str(status)])
        return self._schema_of(answer) if "content" in answer else None

    def check_answer(self, body, schema):
        """The stand-in leaves out what the product does not read. That is made up here."""
        self._validate(_completed(body, schema), schema)

    def _schema_of(self, part):
        return self._strict(part["content"]["application/json"]["schema"])

    def _strict(self, schema):
        """As plain JSON Schema, in which a field that is not described is an error."""
        schema = dict(self._resolved(schema))
        if "properties" in schema:
            schema["properties"] = {n: self._strict(s) for n, s in schema["properties"].items()}
            schema.setdefault("additionalProperties", False)
        if "items" in schema:
            schema["items"] = self._strict(schema["items"])
        if choices := schema.pop("oneOf", None) or schema.get("anyOf"):
            schema["anyOf"] = [self._strict(each) for each in choices]
        if "allOf" in schema:
            schema["allOf"] = [self._strict(each) for each in schema["allOf"]]
        if schema.pop("nullable", False):
            return {"anyOf": [schema, {"type": "null"}]}
        return schema

    def _validate(self, value, schema):
        Draft4Validator(schema, format_checker=FormatChecker([])).validate(value)


def _choices(schema):
    return (
        [c for each in schema["anyOf"] for c in _choices(each)] if "anyOf" in schema else [schema]
    )


def part_for(value, schema):
    """The branch of the schema that describes a list or an object."""
    key = "items" if isinstance(value, list) else "properties"
    fitting = [each for each in _choices(schema) if key in each]
    return max(fitting, key=lambda each: sum(n in each[key] for n in _names(value)), default={})


def _names(value):
    return value.keys() if isinstance(value, dict) else ()


def _completed(value, schema):
    if isinstance(value, list):
        return [_completed(each, part_for(value, schema).get("items", {})) for each in value]
    if not isinstance(value, dict):
        return value
    schema = part_for(value, schema)
    fields = schema.get("properties", {})
    left_out = {
        n: _made_up(fields.get(n, {})) for n in schema.get("required", ()) if n not in value
    }
    return left_out | {name: _completed(each, fields.get(name, {})) for name, each in value.items()}


def _made_up(schema):
    schema = _choices(schema)[-1]
    if "enum" in schema:
        return schema["enum"][0]
    if schema.get("type") == "object" or "properties" in schema:
        return _completed({}, schema)
    return [] if schema.get("type") == "array" else PLAIN.get(schema.get("type"))
