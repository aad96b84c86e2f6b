from typing import Any

from django import forms

from memory.decisions.models import Decision, EntryType
from memory.records import MAX_CONTENT
from projects.models import Project
from projects.web.editing import EditForm


class WordingForm(forms.Form):
    title = forms.CharField(max_length=200)
    content = forms.CharField(max_length=MAX_CONTENT, widget=forms.Textarea({"rows": 6}))
    rationale = forms.CharField(
        max_length=MAX_CONTENT, required=False, widget=forms.Textarea({"rows": 3})
    )


class ProposalForm(WordingForm):
    type = forms.ChoiceField(
        choices=EntryType.choices,
        initial=EntryType.ARCHITECTURAL,
        help_text="Architectural and scope decisions bind every agent. Learnings, patterns and "
        "updates are recalled when they bear on a task. Agents can search for the others.",
    )

    field_order = ["type"]


class DecisionForm(ProposalForm):
    supersedes = forms.ModelChoiceField(
        Decision.objects.none(), required=False, empty_label="No earlier decision"
    )

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        field = self.fields["supersedes"]
        assert isinstance(field, forms.ModelChoiceField)
        field.queryset = Decision.objects.filter(project=project, status=Decision.Status.ACTIVE)


class RevisionForm(EditForm, WordingForm):
    status = forms.ChoiceField(choices=Decision.Status.choices)
