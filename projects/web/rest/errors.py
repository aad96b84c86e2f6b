"""Every REST error is ``{error, message}``: a stable code, and a sentence for a person."""

from collections.abc import Iterator
from typing import Any

from django.http import Http404
from rest_framework import exceptions
from rest_framework.response import Response
from rest_framework.views import exception_handler

from projects.refusals import Refusal
from projects.web.errors import NOT_FOUND

CODES = {400: "invalid_request", 401: "unauthorized", 403: "forbidden", 404: "not_found"}


def handle_exception(exception: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(exception, Refusal):
        body = {**exception.details, "error": exception.code, "message": exception.message}
        headers = {"Retry-After": str(body["retry_after"])} if body.get("retry_after") else None
        return Response(body, status=exception.status, headers=headers)

    if isinstance(exception, Http404):
        exception = exceptions.NotFound(NOT_FOUND)
    elif isinstance(exception, exceptions.NotAuthenticated):
        exception.detail = exceptions.ErrorDetail(
            "Send an API token as 'Authorization: Bearer TOKEN'. `agentweaver token` prints one."
        )
    response = exception_handler(exception, context)
    if response is None:
        return None

    if isinstance(exception, exceptions.ValidationError):
        message = " ".join(_sentences(exception.detail))
        response.data = {"error": "invalid_request", "message": message, "fields": response.data}
    else:
        detail = response.data["detail"]
        response.data = {"error": CODES.get(response.status_code) or detail.code, "message": detail}
    return response


def _sentences(detail: object, path: tuple[str, ...] = ()) -> Iterator[str]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _sentences(inner, path if name == "non_field_errors" else (*path, str(name)))
    elif isinstance(detail, list):
        for inner in detail:
            yield from _sentences(inner, path)
    else:
        yield f"{'.'.join(path)}: {detail}" if path else str(detail)
