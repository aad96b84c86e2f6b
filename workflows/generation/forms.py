from typing import Any

from django import forms

from projects.models import Project
from workflows.library.entries import list_workflows


class GenerateForm(forms.Form):
    description = forms.CharField(
        label="What should the workflow do?",
        widget=forms.Textarea({"rows": 6, "autofocus": True}),
        help_text="Say who does what, what is checked, and when it should start.",
    )
    base_workflow_id = forms.ChoiceField(label="Start from", required=False)
    content_only = forms.BooleanField(
        label="It produces documents, not software",
        required=False,
        help_text="The draft then needs no Build & Test.",
    )

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        workflows = [(e.id, e.workflow.name) for e in list_workflows(project) if e.workflow]
        field = self.fields["base_workflow_id"]
        assert isinstance(field, forms.ChoiceField)
        field.choices = [("", "Nothing: a new workflow"), *workflows]
