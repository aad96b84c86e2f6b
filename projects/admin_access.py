"""Who may do what in the admin."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest


class Unwritable:
    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class ReadOnly(Unwritable):
    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class SiteAdminOnly(admin.ModelAdmin[Any]):
    """These rows span every project, so a model permission is not enough to reach them."""

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_superuser

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_superuser

    has_add_permission = has_module_permission
    has_change_permission = has_delete_permission = has_view_permission


class RecordAdmin(Unwritable, SiteAdminOnly):
    """For rows that say what happened: they can be read and deleted, never written."""
