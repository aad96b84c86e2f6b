from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from projects.jobs.actions import get_job
from projects.jobs.views import earlier_input
from projects.models import Project, Role
from projects.people.access import UserRequest, get_project
from projects.refusals import refusals_on
from workflows.editor.actions import open_draft
from workflows.generation import drafting
from workflows.language import load
from workflows.library.entries import find_file, list_workflows

RECENT_JOBS = 5


class GenerateForm(forms.Form):
    description = forms.CharField(
        label="What should the workflow do?",
        widget=forms.Textarea({"rows": 6, "autofocus": True}),
        help_text="Say who does what, what is checked, and when it should start.",
    )
    base_workflow_id = forms.ChoiceField(label="Start from", required=False)
    content_only = forms.BooleanField(
        label="It produces documents, not software",
        required=False,
        help_text="The draft then needs no Build & Test.",
    )

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        workflows = [(e.id, e.workflow.name) for e in list_workflows(project) if e.workflow]
        field = self.fields["base_workflow_id"]
        assert isinstance(field, forms.ChoiceField)
        field.choices = [("", "Nothing: a new workflow"), *workflows]


@require_http_methods(["GET", "POST"])
def generate(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id, Role.CONTRIBUTOR)
    earlier = earlier_input(request, kind=drafting.KIND.name, project=project)
    initial = {"base_workflow_id": request.GET.get("from", ""), **earlier}
    form = GenerateForm(project, request.POST or None, initial=initial)
    if form.is_valid():
        with refusals_on(form):
            job = drafting.start_generation(request.user, project, **form.cleaned_data)
            return redirect("generation:job", project.pk, job.pk)
    jobs = request.user.jobs.filter(kind=drafting.KIND.name, project=project)[:RECENT_JOBS]
    return render(
        request, "workflows/generation/form.html", {"project": project, "form": form, "jobs": jobs}
    )


@require_http_methods(["GET", "POST"])
def job_page(request: UserRequest, project_id: UUID, job_id: UUID) -> HttpResponse:
    """Progress, and then the draft's graph with a button that opens it in the editor."""
    project = get_project(request.user, project_id, Role.CONTRIBUTOR)
    job = get_job(request.user, job_id, kind=drafting.KIND.name, project=project)
    if job.result and request.method == "POST":
        # A base that is built in, or has been deleted since, has no file: the draft is a new one.
        file = find_file(project, job.input["base_workflow_id"])
        base_id = file.id if file else ""
        draft = open_draft(request.user, project, text=job.result["yaml"], workflow_id=base_id)
        if file and base_id and file.digest != job.result["base_digest"]:
            message = f"{file.source} has changed since the model read it. Check Save's diff."
            messages.warning(request, message)
        return redirect(draft)
    workflow = load(job.result["yaml"]).workflow if job.result else None
    context = {"project": project, "job": job, "workflow": workflow}
    return render(request, "workflows/generation/job.html", context)
