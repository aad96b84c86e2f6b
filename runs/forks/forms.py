from django import forms
from django.http import QueryDict

from projects.providers.selection import MAX_NAME_LENGTH
from runs.forks.points import prompted_node
from runs.models import Step


class ForkForm(forms.Form):
    task = forms.CharField(
        widget=forms.Textarea({"rows": 4}),
        error_messages={"required": "Say what the run should do."},
    )
    prompt = forms.CharField(
        label="The step's prompt",
        required=False,
        widget=forms.Textarea({"rows": 6}),
        help_text="For this fork only. The workflow's file stays as it is.",
    )
    model = forms.CharField(
        label="Model (optional)",
        required=False,
        max_length=MAX_NAME_LENGTH,
        widget=forms.TextInput({"placeholder": "provider:name", "spellcheck": "false"}),
        help_text="For every agent from here on. With none, each uses its usual model.",
    )

    def __init__(self, point: Step, data: QueryDict | None = None) -> None:
        super().__init__(data, initial={"task": point.run.task, "model": point.run.model})
        if node := prompted_node(point):
            self.initial["prompt"] = node.prompt.strip()
        else:
            del self.fields["prompt"]
