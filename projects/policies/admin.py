from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest

from projects.policies import actions
from projects.policies.forms import LinesField
from projects.policies.models import Confirmation, Gate, HostGrant, ReviewRule
from projects.refusals import refusals_on


class SiteAdminOnly(admin.ModelAdmin[Any]):
    """These rows span every project, so a model permission is not enough to reach them."""

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_superuser

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_superuser

    has_add_permission = has_module_permission
    has_change_permission = has_delete_permission = has_view_permission


class RecordAdmin(SiteAdminOnly):
    """For rows that say what happened: they can be read and deleted, never written."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(ReviewRule)
class ReviewRuleAdmin(SiteAdminOnly):
    list_display = ["project", *Gate.values]


class HostGrantForm(forms.ModelForm[HostGrant]):
    readable_paths = LinesField(help_text="One absolute path on the server a line.")

    def clean(self) -> None:
        super().clean()
        with refusals_on(self):
            actions.check_readable_paths(self.cleaned_data.get("readable_paths", ()))


@admin.register(HostGrant)
class HostGrantAdmin(SiteAdminOnly):
    form = HostGrantForm
    list_display = ["project", "direct", "readable_paths"]
    list_filter = ["direct"]


@admin.register(Confirmation)
class ConfirmationAdmin(RecordAdmin):
    """Confirming means reading the file, so here a confirmation can only be withdrawn."""

    list_display = ["project", "digest", "confirmed_by", "confirmed_at"]
