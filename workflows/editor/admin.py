"""A draft's text is private to its author. Here abandoned drafts can be found and deleted."""

from django.contrib import admin

from projects.admin_access import RecordAdmin
from workflows.editor.models import Draft


@admin.register(Draft)
class DraftAdmin(RecordAdmin):
    fields = ["project", "user", "workflow_id", "updated_at"]
    list_display = ["updated_at", "project", "user", "workflow_id"]
    list_filter = ["updated_at"]
    list_select_related = ["project", "user"]
    search_fields = ["workflow_id", "project__name", "user__username"]
