"""Credentials are entered on the settings pages. Here connections are listed, without them."""

from django.contrib import admin

from projects.admin_access import ReadOnly, SiteAdminOnly
from projects.repository.forge.models import Connection


@admin.register(Connection)
class ConnectionAdmin(ReadOnly, SiteAdminOnly):
    list_display = ["repository", "forge", "project", "login", "delivery", "verified_at"]
    list_select_related = ["project"]
