"""The catalog of blueprints. The pages that use one on a project are in ``project_views``."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from projects.jobs.actions import get_job
from projects.jobs.views import earlier_input
from projects.models import Project, Role
from projects.people.access import UserRequest
from projects.refusals import refusals_on
from projects.web.editing import locked
from workflows.blueprints import actions, exchange, generation
from workflows.blueprints.catalog import get_blueprint, history, list_blueprints
from workflows.blueprints.checking import staffing_gaps
from workflows.blueprints.forms import BlueprintForms, GenerateForm, ImportForm
from workflows.blueprints.loosening import loosenings

RECENT_DRAFTS = 5


@require_safe
def catalog(request: UserRequest) -> HttpResponse:
    blueprints = list_blueprints(request.user)
    context = {
        "built_in": [each for each in blueprints if not each.saved],
        "saved": [each for each in blueprints if each.saved],
    }
    return render(request, "workflows/blueprints/catalog.html", context)


@require_safe
def detail(request: UserRequest, blueprint_id: str, number: int | None = None) -> HttpResponse:
    user = request.user
    blueprint = get_blueprint(user, blueprint_id, number)
    definition = blueprint.definition
    context = {
        "blueprint": blueprint,
        "definition": definition,
        "can_edit": blueprint.is_editable_by(user),
        "history": history(user, blueprint),
        "gaps": list(staffing_gaps(definition)),
        "loosens": loosenings(definition),
        "projects": Project.objects.accessible_to(user, Role.OWNER),
    }
    return render(request, "workflows/blueprints/detail.html", context)


@require_safe
def export(request: UserRequest, blueprint_id: str, number: int | None = None) -> HttpResponse:
    blueprint = get_blueprint(request.user, blueprint_id, number)
    return JsonResponse(
        {"id": blueprint.id, **exchange.export(blueprint.definition)},
        json_dumps_params={"indent": 2, "ensure_ascii": False},
        headers={"Content-Disposition": content_disposition_header(True, f"{blueprint.id}.json")},
    )


@require_http_methods(["GET", "POST"])
def edit(request: UserRequest, blueprint_id: str, number: int | None = None) -> HttpResponse:
    """With a number, start from that version."""
    user = request.user
    blueprint = get_blueprint(user, blueprint_id, number)
    with locked(request, actions.editable(user, blueprint)):
        latest = get_blueprint(user, blueprint_id)
        forms = BlueprintForms(blueprint.definition, latest.definition, request.POST or None)
        if forms.is_valid():
            with refusals_on(forms.outline):
                saved = actions.edit_blueprint(
                    user, blueprint, forms.definition(), base_version=latest.version
                )
                messages.success(request, f"Saved. This is version {saved.version}.")
                return redirect(saved)
    context = {"blueprint": blueprint, "forms": forms}
    return render(
        request, "workflows/blueprints/edit.html", context, status=forms.outline.status_code
    )


@require_POST
def fork(request: UserRequest, blueprint_id: str) -> HttpResponse:
    copy = actions.fork_blueprint(request.user, get_blueprint(request.user, blueprint_id))
    messages.success(
        request, "Forked. This copy is yours, and the blueprint it came from is unchanged."
    )
    return redirect("blueprints:edit", copy.id)


@require_POST
def share(request: UserRequest, blueprint_id: str) -> HttpResponse:
    blueprint = get_blueprint(request.user, blueprint_id)
    actions.share_blueprint(request.user, blueprint, is_shared="is_shared" in request.POST)
    return redirect(blueprint)


@require_POST
def delete(request: UserRequest, blueprint_id: str) -> HttpResponse:
    blueprint = get_blueprint(request.user, blueprint_id)
    actions.delete_blueprint(request.user, blueprint)
    messages.success(request, f"Deleted {blueprint.definition.name}.")
    return redirect("blueprints:catalog")


@require_http_methods(["GET", "POST"])
def import_file(request: UserRequest) -> HttpResponse:
    form = ImportForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        with refusals_on(form):
            definition, warnings = exchange.read_file(form.cleaned_data["file"].read())
            blueprint = actions.create_blueprint(request.user, definition)
            messages.success(request, f"Imported {definition.name}.")
            gaps = list(staffing_gaps(definition))  # The next page shows these itself.
            if remarks := [warning for warning in warnings if warning not in gaps]:
                messages.warning(request, " ".join(remarks))
            return redirect(blueprint)
    return render(request, "workflows/blueprints/import.html", {"form": form})


@require_http_methods(["GET", "POST"])
def generate(request: UserRequest) -> HttpResponse:
    earlier = earlier_input(request, kind=generation.KIND.name)
    form = GenerateForm(request.POST or None, initial=earlier)
    if form.is_valid():
        with refusals_on(form):
            job = generation.start_generation(request.user, **form.cleaned_data)
            return redirect("blueprints:draft", job.pk)
    drafts = request.user.jobs.filter(kind=generation.KIND.name)[:RECENT_DRAFTS]
    return render(request, "workflows/blueprints/generate.html", {"form": form, "drafts": drafts})


@require_http_methods(["GET", "POST"])
def draft(request: UserRequest, job_id: UUID) -> HttpResponse:
    job = get_job(request.user, job_id, kind=generation.KIND.name)
    forms = None
    if job.result:
        drafted = exchange.read(job.result).definition
        forms = BlueprintForms(drafted, drafted, request.POST or None)
    if forms and forms.is_valid():
        with refusals_on(forms.outline):
            return redirect(actions.create_blueprint(request.user, forms.definition()))
    status = forms.outline.status_code if forms else 200
    return render(
        request, "workflows/blueprints/draft.html", {"job": job, "forms": forms}, status=status
    )
