from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from projects.models import Role
from projects.people.access import UserRequest, get_project
from projects.refusals import Refusal, refusals_on
from projects.squads.actions import staff_role
from runs.actions.demo import start_demo
from runs.web.pages.listing import render_page
from runs.web.starting.forms import StartForm
from runs.web.starting.input_forms import chosen_workflow
from workflows.library.inputs_form import InputsForm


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
            warnings = form.further_warnings()
            run = form.start(request.user)
            for warning in warnings:
                messages.warning(request, warning)
            return redirect(run)
        except Refusal as refusal:
            missing_roles = refusal.details.get("roles", ())
            with refusals_on(form):
                raise
    chosen = form.attached_by(request.user)
    return render_page(request, project, form, missing_roles=missing_roles, chosen=chosen)


@require_POST
def demo(request: UserRequest) -> HttpResponse:
    return redirect(start_demo(request.user))


@require_safe
def input_fields(request: UserRequest, project_id: UUID) -> HttpResponse:
    """The fields for the workflow that a form has just chosen."""
    project = get_project(request.user, project_id, Role.CONTRIBUTOR)
    form = InputsForm(chosen_workflow(project, request.GET))
    return render(request, "runs/web/inputs.html", {"inputs": form})
