from typing import Any

from allauth.account import forms as allauth_forms
from django import forms
from django.contrib.auth import forms as auth_forms

PASSWORD_ADVICE = "At least 8 characters, and not a common password."


class SignInForm(allauth_forms.LoginForm):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            field.widget.attrs.pop("placeholder", None)
        self.fields["login"].widget.attrs.update(autofocus=True, autocapitalize="none")


class ChoosePasswordForm(auth_forms.SetPasswordForm):  # type: ignore[type-arg]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["new_password1"].help_text = PASSWORD_ADVICE
        self.fields["new_password2"].label = "Repeat it"
        self.fields["new_password2"].help_text = ""


class InvitationForm(forms.Form):
    username = auth_forms.UsernameField(
        max_length=150, help_text="Letters, digits and @ . + - _. They choose their own password."
    )
    site_admin = forms.BooleanField(
        required=False,
        help_text="Owns every project, manages accounts and models, and can reach this server's "
        "files.",
    )


class ApiTokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="Say where it will be used, such as CI.")
