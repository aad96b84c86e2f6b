from django.contrib import admin

from projects.jobs.models import Job
from projects.providers.admin import SiteAdminsOnly


@admin.register(Job)
class JobAdmin(SiteAdminsOnly, admin.ModelAdmin[Job]):
    list_display = ["created_at", "kind", "user", "project", "status", "attempt"]
    list_filter = ["status", "kind"]
    list_select_related = ["user", "project"]
