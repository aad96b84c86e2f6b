"""From a blueprint to a project, and back."""

from uuid import UUID

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods, require_safe

from projects.models import Role
from projects.people.access import UserRequest, get_project
from projects.refusals import Conflict, Refusal, refusals_on
from workflows.blueprints import instantiation
from workflows.blueprints.capture import capture, save_as_blueprint
from workflows.blueprints.catalog import get_blueprint
from workflows.blueprints.forms import ApplyForm, NameForm, NewProjectFromBlueprintForm
from workflows.blueprints.loosening import LooseningNotAccepted, loosenings
from workflows.library.entries import list_workflows


@sensitive_post_parameters("source_repository", "token")
def new_project(request: UserRequest) -> HttpResponse:
    initial = {"blueprint": request.GET.get("blueprint", "")}
    form = NewProjectFromBlueprintForm(request.user, request.POST or None, initial=initial)
    if chosen := form.blueprints.get(form["blueprint"].value()):
        form.acceptance.offer(loosenings(chosen.definition))
    if form.is_valid():
        try:
            project, kept = instantiation.create_project(request.user, **form.cleaned_data)
        except LooseningNotAccepted:
            form.add_error("accepted", "Tick each change to go on, or choose another blueprint.")
        except (Refusal, PermissionDenied) as refusal:
            field = str(refusal.details.get("field")) if isinstance(refusal, Refusal) else ""
            is_shown = field in ("name", "folder") and field in form.cleaned_data
            form.add_error(field if is_shown else form.location_field, str(refusal))
        else:
            inside = project.folder and f" Its runs start in {project.folder}/."
            made = f"Created {project}. Its repository is at {project.path}.{inside}"
            messages.success(request, made)
            _mention(request, kept)
            return redirect(project)
    return render(request, "projects/new.html", {"form": form})


@require_safe
def choose_project(request: UserRequest, blueprint_id: str) -> HttpResponse:
    try:
        return redirect("blueprints:apply", UUID(request.GET.get("project", "")), blueprint_id)
    except ValueError:
        raise Http404 from None


@require_http_methods(["GET", "POST"])
def apply(request: UserRequest, project_id: UUID, blueprint_id: str) -> HttpResponse:
    user = request.user
    project = get_project(user, project_id, Role.OWNER)
    blueprint = get_blueprint(user, blueprint_id)
    changes = instantiation.loosenings_in(project, blueprint.definition)
    form = ApplyForm(blueprint.version, changes, request.POST or None)
    if form.is_valid():
        if form.cleaned_data["version"] != blueprint.version:
            raise Conflict("blueprint_changed", "The blueprint has changed. Read it again.")
        with refusals_on(form):
            accepted = form.cleaned_data["accepted"]
            kept = instantiation.apply_blueprint(user, project, blueprint, accepted=accepted)
            messages.success(request, f"Applied {blueprint.definition.name}.")
            _mention(request, kept)
            return redirect("workflows:list", project.pk)
    context = {
        "project": project,
        "definition": blueprint.definition,
        "blueprint": blueprint,
        "form": form,
        "loosens": changes,
        "triggered": instantiation.triggered_in(project, blueprint.definition),
    }
    return render(request, "workflows/blueprints/apply.html", context)


@require_http_methods(["GET", "POST"])
def save(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id, Role.CONTRIBUTOR)
    form = NameForm(request.POST or None, initial={"name": project.name})
    if form.is_valid():
        with refusals_on(form):
            blueprint = save_as_blueprint(request.user, project, **form.cleaned_data)
            messages.success(request, "Saved. It is private until you share it.")
            return redirect(blueprint)
    context = {
        "project": project,
        "form": form,
        "definition": capture(project, project.name),
        "left_out": [entry.source for entry in list_workflows(project) if not entry.workflow],
    }
    return render(request, "workflows/blueprints/save.html", context)


def _mention(request: UserRequest, kept: list[str]) -> None:
    if kept:
        files = ", ".join(kept)
        messages.warning(
            request, f"The blueprint's workflow differs from yours, which was kept: {files}."
        )
