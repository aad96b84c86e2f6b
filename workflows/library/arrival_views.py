"""The pages on which a workflow comes into the project from a template or a file."""

from dataclasses import replace
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from projects.models import Role
from projects.people.access import UserRequest, get_project
from projects.refusals import Refusal, refusals_on
from workflows.editor.actions import open_draft
from workflows.language import MAX_DOCUMENT_BYTES
from workflows.library import actions
from workflows.library.forms import DuplicateForm, ImportForm
from workflows.library.importing import import_workflow, text_to_mend
from workflows.library.inputs_form import InputsForm
from workflows.library.listing import get_listed


@require_http_methods(["GET", "POST"])
def instantiate(request: UserRequest, project_id: UUID, key: str) -> HttpResponse:
    user = request.user
    project = get_project(user, project_id, Role.CONTRIBUTOR)
    listed = get_listed(project, key)
    template = listed.entry.valid_workflow()
    optional = tuple(replace(each, required=False) for each in template.inputs)
    form = DuplicateForm(request.POST or None)
    inputs = InputsForm(replace(template, inputs=optional), request.POST or None)
    if form.is_valid() and inputs.is_valid():
        new_id, name = form.cleaned_data["id"], form.cleaned_data["name"]
        with refusals_on(form):
            made = actions.instantiate_template(
                user, project, template.id, new_id=new_id, name=name, inputs=inputs.cleaned_data
            )
            messages.success(request, f"Created {made.source}.")
            return redirect("workflows:detail", project.pk, made.id)
    context = {"project": project, "listed": listed, "form": form, "inputs": inputs}
    return render(request, "workflows/library/instantiate.html", context)


@require_http_methods(["GET", "POST"])
def import_file(request: UserRequest, project_id: UUID) -> HttpResponse:
    user = request.user
    project = get_project(user, project_id, Role.CONTRIBUTOR)
    form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
    if form.is_valid():
        file, new_id = form.cleaned_data["file"], form.cleaned_data["id"]
        source = file.read(MAX_DOCUMENT_BYTES + 1)
        try:
            made, warnings = import_workflow(
                user, project, source, new_id=new_id, file_name=file.name
            )
        except Refusal as refusal:
            with refusals_on(form):
                if text := text_to_mend(project, source, new_id=new_id):
                    draft = open_draft(user, project, text=text)
                    errors = refusal.message.splitlines()[1:4]
                    opened = "This is a draft. Mend what is marked, then save it."
                    notes = "The top of its YAML lists whatever the import changed."
                    messages.warning(
                        request, " ".join([opened, notes, f"About {file.name}:", *errors])
                    )
                    return redirect(draft)
            for line in refusal.message.splitlines():
                form.add_error("id" if refusal.details.get("field") == "id" else "file", line)
        else:
            messages.success(request, f"Imported {file.name} as {made.source}.")
            if warnings:
                more = [f"The YAML tab has all {len(warnings)} warnings."] if warnings[3:] else []
                messages.warning(request, " ".join([*map(str, warnings[:3]), *more]))
            return redirect("workflows:detail", project.pk, made.id)
    return render(request, "workflows/library/import.html", {"project": project, "form": form})
