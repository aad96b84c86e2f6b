from django.contrib import admin

from projects.admin_access import ReadOnly, SiteAdminOnly
from runs.ops.callbacks.models import Endpoint, Notification


@admin.register(Endpoint)
class EndpointAdmin(ReadOnly, SiteAdminOnly):
    list_display = ["__str__", "project", "workflow_id", "allow_private", "created_at"]
    list_filter = ["allow_private"]


@admin.register(Notification)
class NotificationAdmin(ReadOnly, SiteAdminOnly):
    list_display = ["created_at", "project", "event", "destination", "status", "attempts"]
    list_filter = ["status", "event"]
    list_select_related = ["project", "endpoint", "recipient"]
