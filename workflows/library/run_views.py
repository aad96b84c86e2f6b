from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from projects.models import Role
from projects.people.access import UserRequest, get_project
from workflows.library.listing import get_listed
from workflows.library.run_form import RunForm


@require_http_methods(["GET", "POST"])
def run(request: UserRequest, project_id: UUID, key: str) -> HttpResponse:
    project = get_project(request.user, project_id, Role.CONTRIBUTOR)
    listed = get_listed(project, key)
    form = RunForm(listed.entry, request.POST if request.method == "POST" else None)
    if run_id := form.start(request.user, project):
        return redirect("runs:detail", run_id)
    context = {"project": project, "listed": listed, "form": form}
    return render(request, "workflows/library/run.html", context)
