"""A project's runs, and what a member can do in one."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from django.views.decorators.vary import vary_on_headers

from projects.models import Project, Role
from projects.people.access import UserRequest, get_project
from projects.refusals import Refusal
from projects.squads.access import get_member
from runs.web.filters import FilterForm, page_filters_in
from runs.web.pages.rows import RunPaginator
from runs.web.starting.forms import StartForm
from runs.web.starting.readiness import assess

RUNS_PER_PAGE = 25


@require_safe
@vary_on_headers("HX-Request")
def run_list(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id)
    if getattr(request, "htmx", False):
        return render(request, "runs/web/list/runs.html", _list_context(request, project))
    return render_page(request, project, StartForm(project))


@require_safe
def capabilities(request: UserRequest, project_id: UUID, name: str) -> HttpResponse:
    from runs.agents.capabilities import capabilities_of  # It loads every tool.

    member = get_member(request.user, project_id, name)
    context: dict[str, object]
    try:
        context = {"capabilities": capabilities_of(member)}
    except Refusal as refusal:
        context = {"problem": refusal.message}
    return render(request, "projects/squads/capabilities.html", context)


def render_page(
    request: UserRequest, project: Project, form: StartForm, **more: object
) -> HttpResponse:
    context = _list_context(request, project)
    context |= {"filter_form": FilterForm(project, context["filters"]), **more}
    if context["can_act"] and not project.is_demo:
        context |= {"form": form, "readiness": assess(project)}
    return render(request, "runs/web/list/page.html", context)


def _list_context(request: UserRequest, project: Project) -> dict[str, Any]:
    role = project.role_of(request.user) or Role.VIEWER
    filters = page_filters_in(request.GET)
    return {
        "project": project,
        "page": RunPaginator(project, filters, RUNS_PER_PAGE).get_page(request.GET.get("page")),
        "filters": filters,
        "can_act": role >= Role.CONTRIBUTOR,
        "is_owner": role >= Role.OWNER,
    }
