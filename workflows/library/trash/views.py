from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from projects.people.access import UserRequest, get_project
from workflows.library.trash import actions


@require_POST
def restore(request: UserRequest, project_id: UUID, deleted_id: int) -> HttpResponse:
    user = request.user
    deleted = get_object_or_404(get_project(user, project_id).deleted_workflows, pk=deleted_id)
    messages.success(request, f"Restored {actions.restore_workflow(user, deleted).source}.")
    return redirect("workflows:list", project_id)


@require_POST
def purge(request: UserRequest, project_id: UUID, deleted_id: int) -> HttpResponse:
    user = request.user
    deleted = get_object_or_404(get_project(user, project_id).deleted_workflows, pk=deleted_id)
    actions.purge_workflow(user, deleted)
    messages.success(request, f"{deleted} is gone for good.")
    return redirect("workflows:list", project_id)
