from functools import cache
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator


@cache
def document() -> dict[str, Any]:
    """The OpenAPI document. It depends on the code alone, so a process builds it once."""
    return dict(SchemaGenerator().get_schema(public=True))  # type: ignore[no-untyped-call]


@login_not_required
@require_safe
def as_json(request: HttpRequest) -> HttpResponse:
    return JsonResponse(document())


@login_not_required
@require_safe
def reference(request: HttpRequest) -> HttpResponse:
    return render(request, "projects/web/openapi/reference.html")
