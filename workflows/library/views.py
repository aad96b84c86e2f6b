from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from projects.models import Role
from projects.people.access import UserRequest, get_project
from projects.refusals import refusals_on
from workflows.editor.actions import open_draft
from workflows.library import actions, trash
from workflows.library.entries import DEFAULT_ID, DIRECTORY
from workflows.library.forms import DuplicateForm
from workflows.library.listing import get_listed, listed_templates, listed_workflows


@require_safe
def workflow_list(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id)
    listed, templates = listed_workflows(project), listed_templates(project)
    context = {
        "project": project,
        "directory": DIRECTORY,
        "own": [each for each in listed if not (each.entry.is_built_in or each.is_template)],
        "templates": templates,
        "deleted": project.deleted_workflows.defer("content").select_related("deleted_by"),
        "built_in": [each for each in listed if each.entry.is_built_in],
        "default_can_run": any(
            each.is_default and each.entry.workflow for each in listed + templates
        ),
        "default_id": project.default_workflow_id or DEFAULT_ID,
    }
    return render(request, "workflows/library/list.html", context)


@require_safe
def detail(request: UserRequest, project_id: UUID, key: str, view: str = "graph") -> HttpResponse:
    project = get_project(request.user, project_id)
    listed = get_listed(project, key)
    workflow = listed.entry.workflow
    context = {
        "project": project,
        "listed": listed,
        "entry": listed.entry,
        "workflow": workflow,
        "view": view if workflow else "yaml",
        "staircase": request.GET.get("layout") == "staircase",
    }
    return render(request, "workflows/library/detail.html", context)


@require_POST
def sync(request: UserRequest, project_id: UUID) -> HttpResponse:
    """Files are read afresh on every request, so this only reports what is there."""
    project = get_project(request.user, project_id)
    files = [each.entry for each in listed_workflows(project) if not each.entry.is_built_in]
    found = f"Found {len(files)} workflow{pluralize(files)} in {DIRECTORY}"
    if invalid := sum(entry.workflow is None for entry in files):
        messages.warning(request, f"{found}, {invalid} of them invalid.")
    else:
        messages.success(request, f"{found}.")
    return redirect("workflows:list", project.pk)


@require_POST
def set_default(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id)
    actions.set_default_workflow(request.user, project, request.POST.get("workflow_id", ""))
    messages.success(request, f"The default is now {project.default_workflow_id or DEFAULT_ID}.")
    return redirect("workflows:list", project.pk)


@require_POST
def set_active(request: UserRequest, project_id: UUID, key: str) -> HttpResponse:
    project = get_project(request.user, project_id)
    listed, active = get_listed(project, key), request.POST.get("active") == "true"
    actions.set_active(request.user, project, listed.entry.id, active=active)
    messages.success(request, f"{listed.name} is {'active' if active else 'inactive'}.")
    return redirect("workflows:list", project.pk)


@require_http_methods(["GET", "POST"])
def duplicate(request: UserRequest, project_id: UUID, key: str) -> HttpResponse:
    project = get_project(request.user, project_id, Role.CONTRIBUTOR)
    listed = get_listed(project, key)
    form = DuplicateForm(request.POST or None)
    if form.is_valid():
        new_id, name = form.cleaned_data["id"], form.cleaned_data["name"]
        with refusals_on(form):
            copy = actions.duplicate_workflow(
                request.user, project, listed.entry.id, new_id=new_id, name=name
            )
            return redirect(open_draft(request.user, project, workflow_id=copy.id))
    context = {"project": project, "listed": listed, "form": form}
    return render(request, "workflows/library/duplicate.html", context)


@require_POST
def delete(request: UserRequest, project_id: UUID, key: str) -> HttpResponse:
    user = request.user
    project = get_project(user, project_id)
    listed = get_listed(project, key)
    entry = listed.entry
    actions.delete_workflow(user, project, entry, expected_digest=request.POST.get("digest"))
    done = f"Moved {entry.source} to the trash." if entry.content else "Deleted."
    if listed.is_default:
        heir = get_listed(project, project.default_workflow_id or DEFAULT_ID).entry
        where = "the built-in" if heir.is_built_in else heir.source
        messages.warning(request, f"{done} The default is now {heir.id} ({where}).")
    else:
        messages.success(request, done)
    return redirect("workflows:list", project.pk)


@require_POST
def restore(request: UserRequest, project_id: UUID, deleted_id: int) -> HttpResponse:
    user = request.user
    deleted = get_object_or_404(get_project(user, project_id).deleted_workflows, pk=deleted_id)
    messages.success(request, f"Restored {trash.restore_workflow(user, deleted).source}.")
    return redirect("workflows:list", project_id)


@require_POST
def purge(request: UserRequest, project_id: UUID, deleted_id: int) -> HttpResponse:
    user = request.user
    deleted = get_object_or_404(get_project(user, project_id).deleted_workflows, pk=deleted_id)
    trash.purge_workflow(user, deleted)
    messages.success(request, f"{deleted} is gone for good.")
    return redirect("workflows:list", project_id)
