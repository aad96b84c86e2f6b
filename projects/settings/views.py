from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from projects.models import Project, Role
from projects.people.access import UserRequest, get_project
from projects.refusals import refusals_on
from projects.settings import actions
from projects.settings.document import InvalidSettings
from projects.settings.forms import HostAccessForm, ReviewForm, SandboxForm, WebForm
from projects.settings.models import Gate
from projects.settings.reading import host_access, inspect_settings, review_policy
from projects.settings.schema import ProjectSettings
from projects.web.editing import locked


class SettingsPage:
    """What every settings page starts from: any member reads it, and an owner changes it."""

    def __init__(self, request: UserRequest, project_id: UUID) -> None:
        self.request = request
        self.user = request.user
        posted = request.method == "POST"
        self.project: Project = get_project(
            self.user, project_id, Role.OWNER if posted else Role.VIEWER
        )
        self.data: QueryDict | None = request.POST if posted else None
        self.is_owner = self.project.role_of(self.user) == Role.OWNER
        self._read()

    def _read(self) -> None:
        self.file, self.problem = None, None
        try:
            self.file = inspect_settings(self.project)
        except InvalidSettings as problem:
            self.problem = problem

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Build the form and save it in here, where the settings cannot change."""
        with locked(self.request, self.project.lock):
            if self.data is not None:
                self._read()
            yield

    @property
    def settings(self) -> ProjectSettings:
        """What a form starts with. While the file is invalid, the templates show no such form."""
        return self.file.settings if self.file else ProjectSettings()

    def saved(self, what: str, view: str) -> HttpResponse:
        messages.success(self.request, f"Saved {what}.")
        return redirect(view, self.project.pk)

    def render(self, template: str, status: int = 200, **context: Any) -> HttpResponse:
        shared = {"project": self.project, "file": self.file, "problem": self.problem}
        context = shared | {"is_owner": self.is_owner} | context
        return render(self.request, template, context, status=status)


def sandbox(request: UserRequest, project_id: UUID) -> HttpResponse:
    page = SettingsPage(request, project_id)
    with page.locked():
        form = _sandbox_form(page, page.data)
        if form.is_valid():
            with refusals_on(form):
                actions.save_sandbox_policy(page.user, page.project, **form.cleaned_data)
                return page.saved("the sandbox policy", "policies:sandbox")
    return page.render(
        "projects/settings/sandbox.html",
        form.status_code,
        form=form,
        host_form=_host_form(page, None),
    )


@require_POST
def host(request: UserRequest, project_id: UUID) -> HttpResponse:
    page = SettingsPage(request, project_id)
    with page.locked():
        form = _host_form(page, page.data)
        if form.is_valid():
            with refusals_on(form):
                actions.save_host_access(page.user, page.project, **form.cleaned_data)
                return page.saved("the access to the server", "policies:sandbox")
    return page.render(
        "projects/settings/sandbox.html",
        form.status_code,
        form=_sandbox_form(page, None),
        host_form=form,
    )


def _sandbox_form(page: SettingsPage, data: QueryDict | None) -> SandboxForm:
    return SandboxForm(data, initial=asdict(page.settings.sandbox), editable=page.is_owner)


def _host_form(page: SettingsPage, data: QueryDict | None) -> HostAccessForm:
    access = host_access(page.project)
    initial = asdict(access) | {"readable_paths": list(map(str, access.readable_paths))}
    return HostAccessForm(data, initial=initial, editable=page.user.is_superuser)


def web(request: UserRequest, project_id: UUID) -> HttpResponse:
    page = SettingsPage(request, project_id)
    with page.locked():
        form = WebForm(page.data, initial=asdict(page.settings.web), editable=page.is_owner)
        if form.is_valid():
            with refusals_on(form):
                actions.save_web_policy(page.user, page.project, **form.cleaned_data)
                return page.saved("the access to the web", "policies:web")
    return page.render(
        "projects/settings/web.html",
        form.status_code,
        form=form,
        can_search=bool(settings.AGENTWEAVER_SEARCH_URL),
    )


def review(request: UserRequest, project_id: UUID) -> HttpResponse:
    page = SettingsPage(request, project_id)
    with page.locked():
        initial = dict.fromkeys(review_policy(page.project).gates, True)
        initial["run_records"] = page.settings.run_records
        form = ReviewForm(page.data, initial=initial, editable=page.is_owner)
        if page.problem:  # The gates are not in the file, so they can still be chosen.
            del form.fields["run_records"]
        if form.is_valid():
            with refusals_on(form):
                if (is_on := form.cleaned_data.get("run_records")) is not None:
                    actions.save_run_records(page.user, page.project, is_on=is_on)
                gates = [gate for gate in Gate.values if form.cleaned_data[gate]]
                actions.save_review_policy(page.user, page.project, gates)
                return page.saved("the review policy", "policies:review")
    return page.render("projects/settings/review.html", form.status_code, form=form)


@require_POST
def confirm(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id)
    actions.confirm_settings(request.user, project, request.POST.get("digest", ""))
    messages.success(request, "Confirmed. These settings now apply.")
    return redirect("trials:checks", project.pk)
