from collections.abc import Iterable

from django import forms
from django.http import QueryDict

from projects.web.editing import EditForm
from projects.web.fields import VERBATIM
from runs.intake.automation.models import Automation, Firing
from workflows.triggers.events import MAX_PAYLOAD_BYTES, InvalidPayload, Payload, read_payload


class CommentPolicyForm(EditForm):
    anyone_may_comment = forms.BooleanField(
        label="Anyone's comment can fire a trigger",
        required=False,
        help_text="Otherwise its author must be the repository's owner, a member of its "
        "organization or a collaborator.",
    )

    def __init__(self, automation: Automation, data: QueryDict | None = None) -> None:
        super().__init__(data, initial={"anyone_may_comment": automation.anyone_may_comment})


class SampleForm(forms.Form):
    event_name = forms.CharField(
        max_length=255,
        initial="github.issues",
        widget=forms.TextInput({"class": "mono", "list": "event-names", **VERBATIM}),
        help_text="Such as github.issues, or a name of your own. The payload gives the action.",
    )
    payload = forms.CharField(
        required=False,
        max_length=MAX_PAYLOAD_BYTES,
        widget=forms.Textarea({"class": "mono", "rows": 12, **VERBATIM}),
        help_text="JSON. GitHub shows real ones under the webhook's Recent Deliveries.",
    )

    def clean_payload(self) -> Payload:
        try:
            return read_payload(self.cleaned_data["payload"].removeprefix("\ufeff") or "{}")
        except InvalidPayload as error:
            raise forms.ValidationError(str(error)) from None


class LogFilterForm(forms.Form):
    workflow_id = forms.CharField(label="Workflow", required=False, widget=forms.Select)
    outcome = forms.ChoiceField(choices=[("", "Any"), *Firing.Outcome.choices], required=False)

    def __init__(self, data: QueryDict, workflow_ids: Iterable[str]) -> None:
        super().__init__(data)
        choices = [("", "Any"), *((each, each) for each in workflow_ids)]
        self.fields["workflow_id"].widget = forms.Select(choices=choices)
