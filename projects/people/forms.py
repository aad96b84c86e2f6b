"""Forms for a project's people."""

from django import forms
from django.http import QueryDict

from projects.models import Membership, Role
from projects.web.editing import EditForm
from projects.web.fields import VERBATIM


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(
        choices=Role.choices, coerce=lambda value: Role(int(value)), initial=Role.CONTRIBUTOR
    )


class MemberRoleForm(EditForm, RoleForm):
    def __init__(self, membership: Membership, data: QueryDict | None = None) -> None:
        super().__init__(data, initial={"role": membership.role})
        self.membership = membership


class NewMemberForm(RoleForm):
    username = forms.CharField(max_length=150, widget=forms.TextInput(attrs=VERBATIM))

    field_order = ["username", "role"]
