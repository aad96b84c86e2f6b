from django.contrib import admin

from projects.admin_access import RecordAdmin, SiteAdminOnly
from runs.board.models import SETTINGS, ArchivedRun, Board, Task


@admin.register(Board)
class BoardAdmin(SiteAdminOnly):
    list_display = ["project", *SETTINGS]


@admin.register(Task)
class TaskAdmin(RecordAdmin):
    """Tasks are changed on the board, under the lock that pickup takes."""

    list_display = ["title", "project", "state", "workflow_id", "created_at", "archived_at"]
    list_filter = ["state"]
    search_fields = ["title", "external_id"]
    ordering = ["-created_at"]


@admin.register(ArchivedRun)
class ArchivedRunAdmin(RecordAdmin):
    """Deleting one puts the run back on its board."""

    list_display = ["run", "archived_at"]
