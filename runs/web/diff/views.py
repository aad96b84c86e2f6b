from http import HTTPStatus
from typing import Any
from uuid import UUID

from django.forms import Form
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_POST, require_safe

from projects.people.access import UserRequest
from projects.refusals import Refusal
from runs.web.access import get_run
from runs.web.diff.actions import mark_viewed
from runs.web.diff.comparison import Comparison
from runs.web.diff.forms import ImageForm, LinesForm, ViewedForm
from runs.web.diff.images import MAX_IMAGE_BYTES, image_response, image_type
from runs.workspace.changes import changed_content


@require_safe
def diff(request: UserRequest, run_id: UUID, token: str, start: int = 0) -> HttpResponse:
    """The changed files from ``start`` on. With ``?path=`` one of them, or some of its lines."""
    comparison = _comparison(request, run_id, token, start)
    context = {"comparison": comparison, "run": comparison.run}
    if "path" not in request.GET:
        return render(request, "runs/web/diff/files.html", context)
    asked = _cleaned(form := LinesForm(request.GET))
    file = comparison.file(asked["path"], asked["old_path"])
    file.load(form.window())
    template = "loaded.html" if asked["start"] is None else "lines.html"
    return render(request, f"runs/web/diff/{template}", {**context, "diff": file})


@require_safe
@cache_control(private=True, max_age=3600)
def image(request: UserRequest, run_id: UUID, token: str) -> HttpResponse:
    comparison = _comparison(request, run_id, token)
    asked = _cleaned(ImageForm(request.GET))
    path, ends = asked["path"], (comparison.base, comparison.head)
    if not (content_type := image_type(path)):
        raise Http404
    content = changed_content(
        comparison.repository, *ends, path, MAX_IMAGE_BYTES + 1, before=asked["side"] == "old"
    )
    if content is None:
        raise Http404
    if len(content) > MAX_IMAGE_BYTES:
        raise Refusal("image_too_large", f"An image over {MAX_IMAGE_BYTES >> 20} MB is not shown.")
    return image_response(content, content_type)


@require_POST
def viewed(request: UserRequest, run_id: UUID, token: str) -> HttpResponse:
    """The mark is for the content in this comparison, which the run may have left behind."""
    comparison = _comparison(request, run_id, token)
    asked = _cleaned(ViewedForm(request.POST))
    file = comparison.file(asked["path"], asked["old_path"])
    mark_viewed(request.user, comparison.run, file.fingerprint, is_viewed=asked["viewed"])
    return HttpResponse(status=HTTPStatus.NO_CONTENT)


def _comparison(request: UserRequest, run_id: UUID, token: str, start: int = 0) -> Comparison:
    return Comparison.from_token(get_run(request.user, run_id), token, request.user, start)


def _cleaned(form: Form) -> dict[str, Any]:
    if not form.is_valid():
        name, errors = next(iter(form.errors.items()))
        raise Refusal("invalid_request", f"{name}: {errors[0]}")
    return form.cleaned_data
