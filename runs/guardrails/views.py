from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from projects.models import Role
from projects.people.access import UserRequest, get_project
from projects.refusals import refusals_on
from projects.web.editing import locked
from runs.guardrails import actions
from runs.guardrails.catalog import guardrails_of
from runs.guardrails.forms import GuardrailForm


@require_safe
def guardrails(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id)
    context = {"project": project, "guardrails": guardrails_of(project)}
    return render(request, "runs/guardrails/settings.html", context)


@require_http_methods(["GET", "POST"])
def edit(request: UserRequest, project_id: UUID, slug: str = "") -> HttpResponse:
    project = get_project(request.user, project_id, Role.OWNER)
    guardrail = get_object_or_404(project.guardrails, slug=slug) if slug else None
    with locked(request, guardrail or project.lock):
        form = GuardrailForm(request.POST or None, guardrail)
        if form.is_valid():
            with refusals_on(form):
                if guardrail:
                    actions.change_guardrail(request.user, guardrail, **form.cleaned_data)
                else:
                    guardrail = actions.add_guardrail(request.user, project, **form.cleaned_data)
                messages.success(request, f"Saved {guardrail}. It applies from the next call.")
                return redirect("guardrails:settings", project_id)
    context = {"project": project, "guardrail": guardrail, "form": form}
    return render(request, "runs/guardrails/edit.html", context, status=form.status_code)


@require_POST
def remove(request: UserRequest, project_id: UUID, slug: str) -> HttpResponse:
    project = get_project(request.user, project_id, Role.OWNER)
    actions.remove_guardrail(request.user, get_object_or_404(project.guardrails, slug=slug))
    messages.success(request, f"Removed {slug}.")
    return redirect("guardrails:settings", project_id)
