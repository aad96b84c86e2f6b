"""Blueprints are edited on their own pages, which keep the history. Here they are listed."""

from django.contrib import admin

from projects.admin_access import ReadOnly, SiteAdminOnly
from workflows.blueprints.models import SavedBlueprint, Version


@admin.register(SavedBlueprint)
class SavedBlueprintAdmin(ReadOnly, SiteAdminOnly):
    list_display = ["id", "owner", "is_shared", "latest_number", "created_at"]
    list_filter = ["is_shared"]
    list_select_related = ["owner"]
    search_fields = ["id"]


@admin.register(Version)
class VersionAdmin(ReadOnly, SiteAdminOnly):
    list_display = ["blueprint", "number", "author", "created_at"]
    list_select_related = ["blueprint", "author"]
