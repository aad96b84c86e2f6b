from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from projects.models import Role
from projects.people.access import UserRequest, get_project
from projects.refusals import refusals_on
from projects.web.editing import EditForm, locked
from projects.web.fields import VERBATIM, LinesField
from runs.guardrails import actions
from runs.guardrails.catalog import guardrails_of
from runs.guardrails.models import Guardrail, Stage


class GuardrailForm(EditForm):
    slug = forms.CharField(
        label="Id",
        max_length=60,
        help_text="The name that workflows use for it.",
        widget=forms.TextInput({"placeholder": "customer-ids", "class": "mono", **VERBATIM}),
    )
    description = forms.CharField(max_length=200, required=False)
    patterns = LinesField(
        help_text="One RE2 regular expression a line, found anywhere, in any letter case."
    )
    exceptions = LinesField(rows=2, help_text="A match in which one of these is found is let by.")
    stages = forms.MultipleChoiceField(
        label="Look at", choices=Stage, initial=Stage.values, widget=forms.CheckboxSelectMultiple
    )
    action = forms.ChoiceField(
        label="On a match", choices=Guardrail.Action, initial=Guardrail.Action.REDACT
    )
    tags = forms.CharField(required=False, help_text="Separated by commas or spaces.")
    always_on = forms.BooleanField(
        label="Apply it to every run, whatever its workflow says", required=False
    )

    def __init__(self, data: Any = None, guardrail: Guardrail | None = None) -> None:
        super().__init__(data)
        if guardrail:
            self.initial = {name: getattr(guardrail, name) for name in self.fields}
            self.initial["tags"] = ", ".join(guardrail.tags)
            self.fields["slug"].disabled = True

    def clean_tags(self) -> list[str]:
        tags: str = self.cleaned_data["tags"]
        return tags.replace(",", " ").split()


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
