from django import forms
from django.contrib.auth.forms import UsernameField
from django.contrib.auth.password_validation import validate_password

from projects.people.forms import RoleForm


class InviteForm(RoleForm):
    email = forms.EmailField(label="Email (optional)", required=False, max_length=254)

    field_order = ["email", "role"]
    prefix = "invite"


class NewcomerForm(forms.Form):
    username = UsernameField(max_length=150, help_text="One word, or an email address.")
    password = forms.CharField(
        strip=False,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="At least 8 characters, and not a common password.",
    )
    repetition = forms.CharField(
        label="Repeat it", strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"})
    )

    def clean_repetition(self) -> None:
        if self.cleaned_data["repetition"] != self.data.get("password"):
            raise forms.ValidationError("The two passwords differ.")
