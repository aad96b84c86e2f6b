"""The run page, and the parts of it that are loaded on demand."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from projects.people.access import UserRequest
from runs.checks.previews.models import Preview
from runs.web.access import get_run
from runs.web.pages.run_page import RunPage
from runs.web.pages.timeline import Chapter, division_of


@require_safe
def run_detail(request: UserRequest, run_id: UUID) -> HttpResponse:
    page = RunPage(request.user, get_run(request.user, run_id))
    tab = request.GET.get("tab")
    context = page.context | {"tab": tab if tab in page.tabs else page.first_tab}
    return render(request, "runs/web/detail.html", context)


@require_safe
def step_log(
    request: UserRequest, run_id: UUID, step_id: int, before: int | None = None
) -> HttpResponse:
    run = get_run(request.user, run_id)
    chapter = Chapter(run, get_object_or_404(run.steps, pk=step_id), division_of(run))
    template = "runs/web/timeline/log.html" if before is None else "runs/web/timeline/page.html"
    context = {"chapter": chapter, "log": chapter.page(before)}
    return render(request, template, RunPage(request.user, run).context | context)


@require_safe
@cache_control(private=True)
def screenshot(request: UserRequest, run_id: UUID, preview_id: int) -> HttpResponse:
    previews = Preview.objects.filter(step__run=get_run(request.user, run_id))
    preview = get_object_or_404(previews.exclude(screenshot=b""), pk=preview_id)
    return HttpResponse(bytes(preview.screenshot), content_type="image/png")
