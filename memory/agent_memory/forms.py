from typing import Any

from django import forms

from memory.agent_memory.models import SHARED_TAG, Importance, Memory
from memory.records import MAX_CONTENT
from projects.models import Project
from projects.web.editing import EditForm


class MemoryForm(forms.Form):
    type = forms.ChoiceField(choices=Memory.Type.choices)
    importance = forms.ChoiceField(choices=Importance.choices, initial=Importance.MEDIUM)
    content = forms.CharField(max_length=MAX_CONTENT, widget=forms.Textarea({"rows": 6}))
    tags = forms.CharField(
        max_length=300,
        required=False,
        help_text=f"Separated by commas. With {SHARED_TAG}, every agent has it once approved.",
    )


class NewMemoryForm(MemoryForm):
    agent_name = forms.ChoiceField(label="Agent")

    field_order = ["agent_name"]

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        field = self.fields["agent_name"]
        assert isinstance(field, forms.ChoiceField)
        field.choices = [(member.name, str(member)) for member in project.members.active()]


class RevisionForm(EditForm, MemoryForm):
    pass
