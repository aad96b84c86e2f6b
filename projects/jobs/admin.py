from django.contrib import admin

from projects.admin_access import ReadOnly, SiteAdminOnly
from projects.jobs.models import Job


@admin.register(Job)
class JobAdmin(ReadOnly, SiteAdminOnly):
    list_display = ["created_at", "kind", "user", "project", "status", "attempt"]
    list_filter = ["status", "kind"]
    list_select_related = ["user", "project"]
