from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from projects.access import acting_user, get_project
from projects.models import Role
from runs.values.forms import chosen_workflow
from workflows.inputs_form import InputsForm


@require_safe
def input_fields(request: HttpRequest, project_id: UUID) -> HttpResponse:
    """The fields for the workflow that a form has just chosen."""
    project = get_project(acting_user(request), project_id, Role.CONTRIBUTOR)
    form = InputsForm(chosen_workflow(project, request.GET))
    return render(request, "runs/inputs.html", {"inputs": form})
