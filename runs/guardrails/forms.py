from typing import Any

from django import forms

from projects.web.editing import EditForm
from projects.web.fields import VERBATIM, LinesField
from runs.guardrails.models import Guardrail, Stage


class GuardrailForm(EditForm):
    slug = forms.CharField(
        label="Id",
        max_length=60,
        help_text="The name that workflows use for it.",
        widget=forms.TextInput({"placeholder": "customer-ids", "class": "mono", **VERBATIM}),
    )
    description = forms.CharField(max_length=200, required=False)
    patterns = LinesField(
        help_text="One RE2 regular expression a line, found anywhere, in any letter case."
    )
    exceptions = LinesField(rows=2, help_text="A match in which one of these is found is let by.")
    stages = forms.MultipleChoiceField(
        label="Look at", choices=Stage, initial=Stage.values, widget=forms.CheckboxSelectMultiple
    )
    action = forms.ChoiceField(
        label="On a match", choices=Guardrail.Action, initial=Guardrail.Action.REDACT
    )
    tags = forms.CharField(required=False, help_text="Separated by commas or spaces.")
    always_on = forms.BooleanField(
        label="Apply it to every run, whatever its workflow says", required=False
    )

    def __init__(self, data: Any = None, guardrail: Guardrail | None = None) -> None:
        super().__init__(data)
        if guardrail:
            self.initial = {name: getattr(guardrail, name) for name in self.fields}
            self.initial["tags"] = ", ".join(guardrail.tags)
            self.fields["slug"].disabled = True

    def clean_tags(self) -> list[str]:
        tags: str = self.cleaned_data["tags"]
        return tags.replace(",", " ").split()
