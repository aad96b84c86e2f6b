from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from projects.base.outbound import MAX_URL_LENGTH
from projects.models import Project, Role
from projects.people.access import UserRequest, get_project
from projects.people.accounts.models import User
from projects.refusals import refusals_on
from projects.web.fields import VERBATIM
from runs.ops.callbacks import actions
from runs.ops.callbacks.models import Endpoint, Notification, Occasion
from workflows.library.entries import list_with_templates

NOTIFICATIONS_PER_PAGE = 20


class EndpointForm(forms.Form):
    url = forms.CharField(
        label="URL",
        max_length=MAX_URL_LENGTH,
        widget=forms.TextInput({"placeholder": "https://example.com/hooks/runs", **VERBATIM}),
    )
    events = forms.MultipleChoiceField(
        label="Call it on",
        choices=Occasion,
        initial=Occasion.values,
        widget=forms.CheckboxSelectMultiple,
    )
    workflow_id = forms.ChoiceField(label="For runs of", required=False)
    allow_private = forms.BooleanField(
        label="Allow a private address",
        required=False,
        help_text="For a receiver on this server or its network. Only site admins see this.",
    )

    def __init__(self, user: User, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        ids = sorted({entry.id for entry in list_with_templates(project)})
        field = self.fields["workflow_id"]
        assert isinstance(field, forms.ChoiceField)
        field.choices = [("", "Every workflow"), *((each, each) for each in ids)]
        if not user.is_superuser:
            del self.fields["allow_private"]


@never_cache
@require_http_methods(["GET", "POST"])
def callbacks(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id, Role.OWNER if request.POST else Role.VIEWER)
    chosen = {"workflow_id": request.GET.get("workflow_id", "")}
    form = EndpointForm(request.user, project, request.POST or None, initial=chosen)
    if form.is_valid():
        with refusals_on(form):
            _, secret = actions.add_endpoint(request.user, project, **form.cleaned_data)
            return _page(request, project, form=EndpointForm(request.user, project), secret=secret)
    return _page(request, project, form=form)


@require_POST
def ping(request: UserRequest, project_id: UUID, endpoint_id: int) -> HttpResponse:
    sent = actions.ping(request.user, _endpoint(request, project_id, endpoint_id))
    tell = messages.success if sent.status == Notification.Status.DELIVERED else messages.error
    tell(request, f"Test to {sent.destination}: {sent.result}")
    return redirect("callbacks:settings", project_id)


@require_POST
def remove(request: UserRequest, project_id: UUID, endpoint_id: int) -> HttpResponse:
    endpoint = _endpoint(request, project_id, endpoint_id)
    actions.remove_endpoint(request.user, endpoint)
    messages.success(request, f"Removed the callback to {endpoint}.")
    return redirect("callbacks:settings", project_id)


def _endpoint(request: UserRequest, project_id: UUID, endpoint_id: int) -> Endpoint:
    project = get_project(request.user, project_id, Role.OWNER)
    return get_object_or_404(project.callbacks, pk=endpoint_id)


def _page(request: UserRequest, project: Project, **more: object) -> HttpResponse:
    log = project.notifications.select_related("endpoint", "recipient", "run")
    context = {
        "project": project,
        "endpoints": project.callbacks.all(),
        "page": Paginator(log, NOTIFICATIONS_PER_PAGE).get_page(request.GET.get("page")),
        "workflow_ids": {entry.id for entry in list_with_templates(project)},
    }
    return render(request, "runs/ops/callbacks/settings.html", context | more)
