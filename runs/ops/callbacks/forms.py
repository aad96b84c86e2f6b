from typing import Any

from django import forms

from projects.base.outbound import MAX_URL_LENGTH
from projects.people.accounts.models import User
from projects.web.editing import EditForm
from projects.web.fields import VERBATIM
from runs.ops.callbacks.models import Occasion


class EndpointForm(forms.Form):
    url = forms.CharField(
        label="URL",
        max_length=MAX_URL_LENGTH,
        widget=forms.TextInput({"placeholder": "https://example.com/hooks/runs", **VERBATIM}),
    )
    events = forms.MultipleChoiceField(
        label="Call it on",
        choices=Occasion,
        initial=Occasion.values,
        widget=forms.CheckboxSelectMultiple,
    )
    allow_private = forms.BooleanField(
        label="Allow a private address",
        required=False,
        help_text="For a receiver on this server or its network. Only site admins see this.",
    )

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not user.is_superuser:
            del self.fields["allow_private"]


class EmailForm(EditForm):
    email = forms.EmailField(
        label="Your address",
        required=False,
        max_length=254,
        help_text="It serves every project in which you review. Clear it to get no mail.",
    )
