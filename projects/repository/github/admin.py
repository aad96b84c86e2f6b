"""Credentials are entered on the GitHub pages. Here connections are listed, without them."""

from django.contrib import admin

from projects.admin_access import ReadOnly, SiteAdminOnly
from projects.repository.github.models import Connection


@admin.register(Connection)
class ConnectionAdmin(ReadOnly, SiteAdminOnly):
    list_display = ["repository", "project", "login", "delivery", "verified_at"]
    list_select_related = ["project"]
