from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from projects.openapi.document import document


@login_not_required
@require_safe
def as_json(request: HttpRequest) -> HttpResponse:
    return JsonResponse(document())


@login_not_required
@require_safe
def reference(request: HttpRequest) -> HttpResponse:
    return render(request, "openapi/reference.html")
