from functools import partial
from typing import Any

from django import forms
from django.contrib import admin
from django.db import transaction
from django.http import HttpRequest

from projects.admin_access import ProjectAdminMixin, Purgeable, RecordAdmin
from projects.people.access import acting_user
from projects.web.editing import Lock
from runs.intake.board.actions import block_tasks_waiting_for, change_settings, edit_task
from runs.intake.board.forms import awaitable
from runs.intake.board.models import SETTINGS, ArchivedRun, Board, Task


@admin.register(Board)
class BoardAdmin(ProjectAdminMixin):
    writes = ["change"]
    list_display = ["project", *SETTINGS]
    fields = ["project", *SETTINGS]
    readonly_fields = ["project"]

    def locks(self, row: Board) -> list[Lock]:
        """Not the project, which pickup locks after the board."""
        return []

    def save_model(self, request: HttpRequest, obj: Board, form: forms.Form, change: bool) -> None:
        change_settings(acting_user(request), obj.project, **form.cleaned_data)


@admin.register(Task)
class TaskAdmin(Purgeable, ProjectAdminMixin):
    """All but what a task waits for is changed on the board."""

    writes = ["change"]
    list_display = [
        "title",
        "project",
        "state",
        "waits_for",
        "workflow_id",
        "created_at",
        "archived_at",
    ]
    list_select_related = ["project", "waits_for"]
    list_filter = ["state"]
    search_fields = ["title", "external_id"]
    ordering = ["-created_at"]
    readonly_fields = [each.name for each in Task._meta.fields if each.name != "waits_for"]

    def has_change_permission(self, request: HttpRequest, obj: Task | None = None) -> bool:
        has_started = obj is not None and obj.state == Task.State.CLAIMED
        return not has_started and super().has_change_permission(request, obj)

    def locks(self, row: Task) -> list[Lock]:
        return [partial(Board.lock, row.project)]

    def get_form(
        self, request: HttpRequest, obj: Task | None = None, change: bool = False, **options: Any
    ) -> Any:
        form = super().get_form(request, obj, change=change, **options)
        if obj and (field := form.base_fields.get("waits_for")):
            offered = [task.pk for task in awaitable(obj.project, obj)]
            field.queryset = field.queryset.filter(pk__in=offered)
        return form

    def save_model(self, request: HttpRequest, obj: Task, form: forms.Form, change: bool) -> None:
        edit_task(acting_user(request), obj, waits_for=obj.waits_for_id or "")

    @transaction.atomic
    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        Board.lock(obj.project)
        block_tasks_waiting_for(obj)
        super().delete_model(request, obj)


@admin.register(ArchivedRun)
class ArchivedRunAdmin(RecordAdmin):
    """Deleting one puts the run back on its board."""

    list_display = ["run", "archived_at"]
