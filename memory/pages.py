"""What the tabs of the Team Memory page share."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.forms import BaseForm
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme

from memory.context.models import lock_memory
from memory.decisions.models import InboxEntry
from projects.models import Role
from projects.people.access import UserRequest, get_project
from projects.refusals import refusals_on
from projects.web.editing import EditForm, locked

PAGE_SIZE = 25


class MemoryPage:
    def __init__(
        self, request: UserRequest, project_id: UUID, tab: str, role: Role = Role.VIEWER
    ) -> None:
        self.request = request
        self.user = request.user
        self.project = get_project(self.user, project_id, role)
        self.tab = tab
        self.query = request.GET.get("q", "").strip()
        self.data = request.POST if request.method == "POST" else None

    def paged(self, rows: QuerySet[Any], parameter: str = "page") -> Page[Any]:
        return Paginator(rows, PAGE_SIZE).get_page(self.request.GET.get(parameter))

    def number(self, name: str) -> int:
        """A number that a button sent along. Zero, which no revision has, if it is none."""
        text = self.request.POST.get(name, "")
        return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else 0

    def render(self, template: str, **context: object) -> HttpResponse:
        role = self.project.role_of(self.user) or Role.VIEWER
        shared = {
            "project": self.project,
            "tab": self.tab,
            "query": self.query,
            "is_owner": role >= Role.OWNER,
            "is_contributor": role >= Role.CONTRIBUTOR,
            "waiting": InboxEntry.objects.filter(project=self.project).pending().count(),
        }
        return render(self.request, f"memory/{template}.html", shared | context)

    def locked(self, *rows: Model) -> AbstractContextManager[None]:
        return locked(self.request, partial(lock_memory, self.project), *rows)

    def save(
        self, form: BaseForm, action: Callable[..., object], saved: str
    ) -> HttpResponse | None:
        """None if the form is to be shown. A refusal keeps what was typed."""
        if form.is_valid():
            with refusals_on(form):
                action(**form.cleaned_data)
                return self.done(saved)
        return None

    def show(self, form: BaseForm, template: str = "form", **context: object) -> HttpResponse:
        response = self.render(template, form=form, **context)
        if isinstance(form, EditForm):
            response.status_code = form.status_code
        return response

    def done(self, message: str) -> HttpResponse:
        """Go back to the tab, with the filters that a button on it sent along."""
        messages.success(self.request, message)
        back = self.request.POST.get("next", "")
        if back.startswith("/") and url_has_allowed_host_and_scheme(back, None):
            return redirect(back)
        return redirect(f"memory:{self.tab}", self.project.pk)
