"""The error responses of the OpenAPI document. ``projects.web.rest.errors`` sends them."""

from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ResolvedComponent
from drf_spectacular.utils import OpenApiResponse

MEANINGS = {
    400: "The request cannot be carried out as it is.",
    401: "The credential is missing, unknown, expired or revoked.",
    403: "The caller's role or the token's scope does not allow this.",
    404: "It does not exist, or the caller cannot see it.",
    409: "The present state does not allow this.",
    413: "The body is too large.",
    422: "The request names something that cannot run.",
    429: "A rate limit or a quota is reached.",
    503: "The forge cannot be reached.",
}
_TEXT = {"type": "string"}
_TEXTS = {"type": "array", "items": _TEXT}
ERROR = {
    "type": "object",
    "description": "Some codes bring further keys.",
    "required": ["error", "message"],
    "additionalProperties": True,
    "properties": {
        "error": {**_TEXT, "description": "A stable code."},
        "message": {**_TEXT, "description": "A sentence for a person."},
        "field": {"type": ["string", "null"], "description": "The input that is at fault."},
        "fields": {"type": "object", "description": "With invalid_request: each field's faults."},
        "retry_after": {"type": "integer", "description": "Seconds to wait."},
        "line": {"type": ["integer", "null"], "description": "Of the first fault in a file."},
        "warnings": _TEXTS,
        "validation_errors": _TEXTS,
        "transition_issues": {
            "type": "array",
            "items": {
                "type": "object",
                "properties": {"from": _TEXT, "to": _TEXT, "when": _TEXT, "alternatives": _TEXTS},
            },
        },
    },
}
REFERENCE = {"$ref": "#/components/schemas/Error"}
RETRY_AFTER = {"description": "Seconds to wait, if waiting helps.", "schema": {"type": "integer"}}


def errors(*statuses: int) -> dict[int, Any]:
    """For a route's ``responses``: errors beyond those that every route of its kind can give."""
    return {status: OpenApiResponse(REFERENCE, MEANINGS[status]) for status in statuses}


def error_response(schema: AutoSchema, status: int) -> dict[str, Any]:
    component = ResolvedComponent("Error", ResolvedComponent.SCHEMA, ERROR, "Error")  # type: ignore[no-untyped-call]
    schema.registry.register_on_missing(component)
    return {
        "description": MEANINGS[status],
        "content": {"application/json": {"schema": REFERENCE}},
        **({"headers": {"Retry-After": RETRY_AFTER}} if status == 429 else {}),
    }
