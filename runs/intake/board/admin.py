from django import forms
from django.contrib import admin
from django.http import HttpRequest

from projects.admin_access import ProjectAdminMixin, Purgeable, RecordAdmin
from projects.people.access import acting_user
from projects.web.editing import Lock
from runs.intake.board.actions import change_settings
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
    """Tasks are changed on the board, under the lock that pickup takes."""

    list_display = ["title", "project", "state", "workflow_id", "created_at", "archived_at"]
    list_filter = ["state"]
    search_fields = ["title", "external_id"]
    ordering = ["-created_at"]


@admin.register(ArchivedRun)
class ArchivedRunAdmin(RecordAdmin):
    """Deleting one puts the run back on its board."""

    list_display = ["run", "archived_at"]
