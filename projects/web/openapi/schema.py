"""What every route's description shares. A route itself states a summary and its shapes."""

import re
from inspect import cleandoc
from typing import Any

from django.db import connection
from drf_spectacular import openapi
from drf_spectacular.drainage import warn
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import Direction
from rest_framework.fields import DecimalField, empty
from rest_framework.permissions import SAFE_METHODS
from rest_framework.serializers import ModelSerializer

from projects.web.openapi.errors import error_response

# A route's tag is the first whose pattern matches its path, after /api/ or /api/projects/{id}/.
# Generated clients name their classes after tags, so a released route keeps its tag.
TAGS = {
    "jobs": r".*/(generation-)?jobs/",
    "automation": r"automation|(github/)?webhooks|workflow-events|workflows/.*/webhook",
    "board": r"board|backlog|workflow-stages|workflows/.*/run$|runs/.*/archive",
    "blueprints": r"blueprints|projects$|apply-blueprint|save-as-blueprint",
    "budgets": r"budget|site/(settings/)?budget",
    "callbacks": r"callbacks",
    "github": r"github|credentials",
    "guardrails": r"guardrails",
    "health": r"health|relink",
    "insights": r"insights",
    "memory": r"memory|agents|agent-messages|decisions|sessions",
    "monitoring": r"metrics",
    "notifications": r"notifications|needs-you",
    "projects": r"$|first-commit|members|push",
    "runs": r"runs|orchestrations|workspace|attachments",
    "settings": r"settings|trials|command-searches|host-access|(review|sandbox|web)-policy",
    "skills": r"skills|skill-proposals",
    "team": r"team|casting|catalog",
    "tool servers": r"mcp-servers",
    "workflows": r"workflow|deleted-workflows",
}


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "projects.people.accounts.authentication.BearerTokenAuthentication"
    name = "token"
    description = "An API token."

    def get_security_definition(self, auto_schema: openapi.AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": self.description}


class AutoSchema(openapi.AutoSchema):
    def get_operation_id(self) -> str:
        """As stable as the route: ``GET /api/runs/{id}/files`` is ``get_run_files``."""
        words = [self.method.lower()]
        for part in self.path.split("/")[2:]:
            if not part.startswith("{"):
                words.append(part.replace("-", "_"))
            elif words[-1].endswith("s"):
                words[-1] = re.sub("ies$", "ys", words[-1]).removesuffix("s")
            else:
                words.append("item")
        return "_".join(words)

    def get_summary(self) -> str | None:
        """Unless the route states one, it is the first line of the handler's docstring."""
        if not (summary := self.get_description().partition("\n")[0].removesuffix(".")):
            warn(f"{self.method} {self.path} needs @extend_schema(summary=..., responses=...).")
        return summary

    def get_description(self) -> str:  # type: ignore[override]
        """A class's docstring is for developers, and only a handler's is for clients."""
        is_function = type(self.view).__qualname__ == "WrappedAPIView"
        handler = self.view if is_function else getattr(self.view, self.method.lower())
        return cleandoc(handler.__doc__ or "")

    def get_tags(self) -> list[str]:
        route = re.sub(r"^/api/(projects/\{project_id\}/?)?", "", self.path)
        if not (tags := [tag for tag, pattern in TAGS.items() if re.match(pattern, route)]):
            warn(f"{self.path} matches no pattern in TAGS.")
        return tags[:1]

    def get_request_serializer(self) -> Any:
        """No body, unless the route names one."""
        return None

    def _get_response_bodies(self, direction: Direction = "response") -> dict[str, Any]:
        responses = super()._get_response_bodies(direction)
        for status in self._error_statuses():
            responses.setdefault(str(status), error_response(self, status))
        for response in responses.values():
            response["description"] = response["description"] or "Success."
        return dict(sorted(responses.items()))

    def _error_statuses(self) -> list[int]:
        """Any other, a route names among its responses with ``errors()``."""
        has_object, writes = "{" in self.path, self.method not in SAFE_METHODS
        applies = {
            400: True,
            401: bool(self.view.authentication_classes),
            403: bool(self.view.authentication_classes),
            404: has_object or self._is_list_view(),
            409: has_object or writes,
            413: writes,
            422: writes,
            429: bool(self.view.throttle_classes) or writes,
        }
        return [status for status, does in applies.items() if does]

    def _map_basic_serializer(self, serializer: Any, direction: Direction) -> dict[str, Any]:
        schema: dict[str, Any] = super()._map_basic_serializer(serializer, direction)  # type: ignore[no-untyped-call]
        serializer = serializer() if isinstance(serializer, type) else serializer
        if not type(serializer).__doc__:
            schema.pop("description", None)
        for name, described in schema.get("properties", {}).items():
            if isinstance(field := serializer.fields[name], DecimalField):
                _mend_bounds(field, described)
            elif direction == "response":
                _widen_column_range(described)
        if direction == "response":
            names = schema.get("properties", {})
            schema["required"] = [name for name in names if _is_always_sent(serializer, name)]
        elif getattr(serializer, "refuses_unknown_fields", False):
            schema["additionalProperties"] = False
        if direction == "request" and getattr(serializer, "all_optional", False):
            schema.pop("required", None)
        return schema


def _mend_bounds(field: DecimalField, schema: dict[str, Any]) -> None:
    """The generator gives a decimal's bounds as text, and marks them as OpenAPI 3.0 did."""
    for bound, stated in (("minimum", field.min_value), ("maximum", field.max_value)):
        exclusive = f"exclusive{bound.title()}"
        is_exclusive = schema.pop(exclusive, False) and stated is None
        if bound in schema:
            schema[exclusive if is_exclusive else bound] = float(schema.pop(bound))


def _widen_column_range(schema: dict[str, Any]) -> None:
    """A column's range differs by database. The document states the widest, which fits all."""
    ranges = connection.ops.integer_field_ranges
    if schema.get("maximum") in {highest for _, highest in ranges.values()}:
        lowest, highest = ranges["BigIntegerField"]
        schema.update(maximum=highest, format="int64")
        if schema.get("minimum", 0) < 0:
            schema["minimum"] = lowest


def _is_always_sent(serializer: Any, name: str) -> bool:
    """REST framework may skip an optional field, unless it has a default or can be null."""
    field = serializer.fields[name]
    if getattr(serializer, "omits_optional_fields", False):
        return bool(field.required)
    if field.read_only or (
        isinstance(serializer, ModelSerializer) and name not in serializer._declared_fields
    ):
        return True
    return bool(field.required or field.allow_null or field.default is not empty)
