from django import forms
from django.contrib import admin
from django.http import HttpRequest

from projects.admin_access import ProjectAdminMixin, Purgeable, for_each
from projects.people.access import acting_user
from projects.squads import actions, casting
from projects.squads.forms import CharterField
from projects.squads.models import Member, Proposal


class MemberForm(forms.ModelForm[Member]):
    charter = CharterField(rows=22)


@admin.register(Member)
class MemberAdmin(ProjectAdminMixin):
    """Members join on the Team page, which names them and gives them a role's charter."""

    writes = ["change"]
    form = MemberForm
    list_display = ["name", "role_title", "project", "tier", "status", "is_built_in"]
    list_filter = ["status", "tier", "is_built_in"]
    search_fields = ["name", "role_id", "project__name"]
    readonly_fields = ["project", "name", "role_title", "status", "is_built_in"]
    fields = [*readonly_fields, "tier", "model", "charter"]
    actions = [for_each(actions.retire_member, "Retire selected members")]

    def save_model(self, request: HttpRequest, obj: Member, form: forms.Form, change: bool) -> None:
        user = acting_user(request)
        given = form.cleaned_data
        if "charter" in form.changed_data:
            actions.edit_charter(user, obj, given["charter"])
        if changes := {
            name: given[name] for name in ("tier", "model") if name in form.changed_data
        }:
            actions.update_member(user, obj, **changes)


@admin.register(Proposal)
class ProposalAdmin(Purgeable, ProjectAdminMixin):
    list_display = ["project", "mode", "status", "created_by", "created_at"]
    list_filter = ["mode", "status"]
    actions = [for_each(casting.discard, "Discard selected proposals")]
