from collections.abc import Iterable
from functools import partial
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from projects.models import Project, Role
from projects.people.access import UserRequest, get_project
from projects.refusals import refusals_on
from projects.web.editing import EditForm, locked
from projects.web.fields import VERBATIM
from runs.intake.automation import actions
from runs.intake.automation.consent import project_objection
from runs.intake.automation.firing import own_entries
from runs.intake.automation.models import Automation, Firing, Receipt
from runs.intake.automation.standing import automated_workflows, checks
from workflows.triggers.events import (
    KINDS,
    MAX_PAYLOAD_BYTES,
    InvalidPayload,
    Payload,
    read_payload,
)

PAGE_SIZE = 50


class CommentPolicyForm(EditForm):
    anyone_may_comment = forms.BooleanField(
        label="Anyone's comment can fire a trigger",
        required=False,
        help_text="Otherwise its author must be the repository's owner, a member of its "
        "organization or a collaborator.",
    )

    def __init__(self, automation: Automation, data: QueryDict | None = None) -> None:
        super().__init__(data, initial={"anyone_may_comment": automation.anyone_may_comment})


class SampleForm(forms.Form):
    event_name = forms.CharField(
        max_length=255,
        initial="github.issues",
        widget=forms.TextInput({"class": "mono", "list": "event-names", **VERBATIM}),
        help_text="Such as github.issues, or a name of your own. The payload gives the action.",
    )
    payload = forms.CharField(
        required=False,
        max_length=MAX_PAYLOAD_BYTES,
        widget=forms.Textarea({"class": "mono", "rows": 12, **VERBATIM}),
        help_text="JSON. GitHub shows real ones under the webhook's Recent Deliveries.",
    )

    def clean_payload(self) -> Payload:
        try:
            return read_payload(self.cleaned_data["payload"].removeprefix("\ufeff") or "{}")
        except InvalidPayload as error:
            raise forms.ValidationError(str(error)) from None


class LogFilterForm(forms.Form):
    workflow_id = forms.CharField(label="Workflow", required=False, widget=forms.Select)
    outcome = forms.ChoiceField(choices=[("", "Any"), *Firing.Outcome.choices], required=False)

    def __init__(self, data: QueryDict, workflow_ids: Iterable[str]) -> None:
        super().__init__(data)
        choices = [("", "Any"), *((each, each) for each in workflow_ids)]
        self.fields["workflow_id"].widget = forms.Select(choices=choices)


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
def unattended(request: UserRequest, project_id: UUID) -> HttpResponse:
    """A POST issues a webhook's secret, which this one answer shows and no redirect could carry."""
    project = get_project(request.user, project_id)
    if request.method != "POST":
        return _unattended(request, project)
    _, secret = actions.issue_webhook(request.user, project, request.POST.get("workflow_id", ""))
    return _unattended(request, project, secret)


@require_POST
def activate(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id)
    actions.activate(request.user, project, request.POST.getlist("version"))
    return _done(request, project_id, "Automation is active. Triggers fire in your name.")


@require_POST
def deactivate(request: UserRequest, project_id: UUID) -> HttpResponse:
    actions.deactivate(request.user, get_project(request.user, project_id))
    return _done(request, project_id, "Automation is off. Tasks that it has queued stay queued.")


@require_POST
def confirm(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id)
    workflow_id = request.POST.get("workflow_id", "")
    actions.confirm_workflow(request.user, project, workflow_id, request.POST.get("version", ""))
    return _done(request, project_id, f"This version of {workflow_id} may run unattended.")


@require_POST
def comment_policy(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id, Role.OWNER)
    with locked(request, partial(Automation.lock, project)):
        form = CommentPolicyForm(Automation.of(project), request.POST)
        if form.is_valid():
            actions.set_comment_policy(request.user, project, **form.cleaned_data)
            anyone = form.cleaned_data["anyone_may_comment"]
            whose = "Anyone's comment" if anyone else "Only a collaborator's comment"
            return _done(request, project_id, f"{whose} can fire a trigger.")
    return _unattended(request, project, comment_form=form)


@require_POST
def delete_webhook(request: UserRequest, project_id: UUID) -> HttpResponse:
    workflow_id = request.POST.get("workflow_id", "")
    actions.delete_webhook(request.user, get_project(request.user, project_id), workflow_id)
    return _done(request, project_id, "Deleted the webhook.")


@require_safe
def log(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id)
    ids = project.firings.order_by("workflow_id").values_list("workflow_id", flat=True).distinct()
    form = LogFilterForm(request.GET, ids)
    wanted = {k: v for k, v in form.cleaned_data.items() if v} if form.is_valid() else {}
    firings = project.firings.filter(**wanted).select_related("task", "earlier_task")
    firings = firings.defer("task__workflow_yaml", "earlier_task__workflow_yaml")
    page = Paginator(firings, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {"project": project, "form": form, "page": page, "is_filtered": bool(wanted)}
    return render(request, "runs/intake/automation/log.html", context)


@require_http_methods(["GET", "POST"])
def trial(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id, Role.CONTRIBUTOR)
    form, forecasts = SampleForm(request.POST or None), None
    if form.is_valid():
        name, payload = form.cleaned_data["event_name"], form.cleaned_data["payload"]
        with refusals_on(form):
            forecasts = actions.try_event(request.user, project, name, payload)
    context = {"project": project, "form": form, "forecasts": forecasts, "kinds": list(KINDS)}
    return render(request, "runs/intake/automation/trial.html", context)


def _unattended(
    request: UserRequest,
    project: Project,
    secret: str = "",
    comment_form: CommentPolicyForm | None = None,
) -> HttpResponse:
    automation = Automation.of(project)
    comment_form = comment_form or CommentPolicyForm(automation)
    automated = automated_workflows(automation)
    hooked = {each.id for each in automated if each.webhook}
    context = {
        "project": project,
        "automation": automation,
        "objection": project_objection(automation),
        "automated": automated,
        "unconfirmed": [each for each in automated if each.needs_consent],
        "checks": checks(project, automated),
        "unhooked": [e for e in own_entries(project).values() if e.workflow and e.id not in hooked],
        "origin": request.build_absolute_uri("/").rstrip("/"),
        "github_path": reverse("github_webhook"),
        "last_delivery": Receipt.objects.order_by("received_at").last(),
        "secret": secret,
        "comment_form": comment_form,
    }
    return render(
        request, "runs/intake/automation/unattended.html", context, status=comment_form.status_code
    )


def _done(request: UserRequest, project_id: UUID, message: str) -> HttpResponse:
    messages.success(request, message)
    return redirect("automation:unattended", project_id)
