from django import forms
from django.contrib import admin

from projects.admin_access import RecordAdmin, SiteAdminOnly
from projects.policies import actions
from projects.policies.forms import LinesField
from projects.policies.models import Confirmation, Gate, HostGrant, ReviewRule
from projects.refusals import refusals_on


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
