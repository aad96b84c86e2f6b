"""Credentials are entered on the GitHub pages. Here connections are listed, without them."""

from django.contrib import admin

from projects.github.models import Connection
from projects.providers.admin import SiteAdminsOnly


@admin.register(Connection)
class ConnectionAdmin(SiteAdminsOnly, admin.ModelAdmin[Connection]):
    list_display = ["repository", "project", "login", "delivery", "verified_at"]
    list_select_related = ["project"]
