from datetime import timedelta
from typing import Any

from allauth.account import forms as allauth_forms
from django import forms
from django.contrib.auth import forms as auth_forms

from projects.models import Project
from projects.people.accounts.models import User


def _word_alike(form: forms.BaseForm, password: str, repetition: str) -> None:
    """Give Django's and allauth's password forms the same words."""
    for field in form.fields.values():
        field.widget.attrs.pop("placeholder", None)
    form.fields[password].label = "New password"
    form.fields[password].help_text = "At least 8 characters, and not a common password."
    form.fields[repetition].label = "Repeat it"
    form.fields[repetition].help_text = ""


class SignInForm(allauth_forms.LoginForm):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            field.widget.attrs.pop("placeholder", None)
        self.fields["login"].widget.attrs.update(autofocus=True, autocapitalize="none")


class ChangePasswordForm(allauth_forms.ChangePasswordForm):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["oldpassword"].label = "Current password"
        _word_alike(self, "password1", "password2")


class SetPasswordForm(allauth_forms.SetPasswordForm):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        _word_alike(self, "password1", "password2")


class ChoosePasswordForm(auth_forms.SetPasswordForm):  # type: ignore[type-arg]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        _word_alike(self, "new_password1", "new_password2")


class InvitationForm(forms.Form):
    username = auth_forms.UsernameField(
        max_length=150, help_text="One word, or an e-mail address. No e-mail is sent."
    )
    site_admin = forms.BooleanField(
        required=False,
        help_text="Owns every project, manages accounts and models, and can reach this server's "
        "files.",
    )


class ApiTokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="Say where it will be used, such as CI.")
    read_only = forms.BooleanField(
        label="Read-only", required=False, help_text="It acts as a viewer, and changes nothing."
    )
    project = forms.ModelChoiceField(
        Project.objects.none(), required=False, empty_label="All my projects"
    )
    lifetime = forms.TypedChoiceField(
        label="Expires",
        choices=[*((days, f"In {days} days") for days in (7, 30, 90, 365)), ("", "Never")],
        coerce=lambda days: timedelta(days=int(days)),
        empty_value=None,
        required=False,
        initial=90,
    )

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["project"].queryset = Project.objects.accessible_to(user)  # type: ignore[attr-defined]
