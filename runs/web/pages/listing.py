"""A project's runs, starting one, and what a member can do in one."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django.views.decorators.vary import vary_on_headers

from projects.models import Project, Role
from projects.people.access import UserRequest, get_project
from projects.refusals import Refusal, refusals_on
from projects.squads.access import get_member
from projects.squads.actions import staff_role
from runs.actions.demo import start_demo
from runs.web.pages.forms import StartForm
from runs.web.pages.input_forms import chosen_workflow
from runs.web.pages.readiness import assess
from runs.web.pages.rows import RunPaginator
from workflows.library.inputs_form import InputsForm

RUNS_PER_PAGE = 25


@require_safe
@vary_on_headers("HX-Request")
def run_list(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id)
    if getattr(request, "htmx", False):
        return render(request, "runs/web/list/runs.html", _list_context(request, project))
    return _render_page(request, project, StartForm(project))


@require_http_methods(["GET", "POST"])
def new_run(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id, Role.CONTRIBUTOR)
    form = StartForm(project, request.POST or None)
    missing_roles: object = ()
    if form.is_valid():
        try:
            for role_id in request.POST.get("add_roles", "").split():
                member = staff_role(request.user, project, role_id)
                messages.success(request, f"{member.name} has joined as {member.role_title}.")
            return redirect(form.start(request.user))
        except Refusal as refusal:
            missing_roles = refusal.details.get("roles", ())
            with refusals_on(form):
                raise
    return _render_page(request, project, form, missing_roles=missing_roles)


@require_POST
def demo(request: UserRequest) -> HttpResponse:
    return redirect(start_demo(request.user))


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


def _render_page(
    request: UserRequest, project: Project, form: StartForm, **more: object
) -> HttpResponse:
    context = _list_context(request, project) | more
    if context["can_act"] and not project.is_demo:
        context |= {"form": form, "readiness": assess(project)}
    return render(request, "runs/web/list/page.html", context)


def _list_context(request: UserRequest, project: Project) -> dict[str, object]:
    role = project.role_of(request.user) or Role.VIEWER
    return {
        "project": project,
        "page": RunPaginator(project, RUNS_PER_PAGE).get_page(request.GET.get("page")),
        "can_act": role >= Role.CONTRIBUTOR,
        "is_owner": role >= Role.OWNER,
    }


@require_safe
def input_fields(request: UserRequest, project_id: UUID) -> HttpResponse:
    """The fields for the workflow that a form has just chosen."""
    project = get_project(request.user, project_id, Role.CONTRIBUTOR)
    form = InputsForm(chosen_workflow(project, request.GET))
    return render(request, "runs/web/inputs.html", {"inputs": form})
