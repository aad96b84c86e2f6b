from django.contrib import admin

from projects.admin_access import ProjectAdminMixin
from projects.people.audit.models import AuditEntry


@admin.register(AuditEntry)
class AuditEntryAdmin(ProjectAdminMixin):
    list_display = ["created_at", "actor_name", "action", "target", "project_name"]
    fields = ["created_at", "actor_name", "action", "target", "project_name", "details"]
    list_filter = ["action", "created_at"]
    search_fields = ["actor_name", "target"]
    show_full_result_count = False
