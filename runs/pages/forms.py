import re
from typing import Any

from django import forms
from django.http import QueryDict

from projects.models import Project
from projects.providers.selection import MAX_NAME_LENGTH
from projects.squads.tiers import model_for
from runs.actions import LineComment
from workflows.library import DEFAULT_ID, list_workflows

# The page adds one textarea per comment, named for the line that it is about.
_COMMENT_NAME = re.compile(r"comment:(old|new):([1-9][0-9]{0,8}):(.{1,4096})", re.DOTALL)


class StartForm(forms.Form):
    task = forms.CharField(
        widget=forms.Textarea(
            {"rows": 3, "placeholder": "Describe a change or a bug. The first line is the title."}
        ),
        error_messages={"required": "Say what the run should do."},
    )
    # Not a ChoiceField: the action says why a workflow cannot run, with file and line.
    workflow = forms.CharField(required=False, widget=forms.Select)
    model = forms.CharField(label="Model (optional)", required=False, max_length=MAX_NAME_LENGTH)

    def __init__(self, project: Project, data: QueryDict | None = None) -> None:
        super().__init__(data, initial={"workflow": project.default_workflow_id or DEFAULT_ID})
        choices = [
            (entry.id, entry.workflow.name if entry.workflow else f"{entry.id} (has errors)")
            for entry in list_workflows(project)
        ]
        if (default := self.initial["workflow"]) not in dict(choices):
            choices.insert(0, (default, f"{default} (missing)"))
        self.fields["workflow"].widget.choices = choices
        usual = {model_for(project, member).name for member in project.members.active()}
        self.fields["model"].widget.attrs.update(
            placeholder="Each member's own"
            if len(usual) > 1
            else "".join(usual) or "provider:name",
            spellcheck="false",
        )


class ReviewForm(forms.Form):
    verdict = forms.CharField(error_messages={"required": "Choose a verdict."})
    tree_hash = forms.CharField(
        error_messages={"required": "The review does not say which change it is about. Reload."}
    )
    feedback = forms.CharField(required=False)

    def clean(self) -> dict[str, Any]:
        comments = [
            _comment(name, text)
            for name in self.data
            if name.startswith("comment:") and (text := self.data[name].strip())
        ]
        feedback = _plain(self.cleaned_data.get("feedback", ""))
        return {**self.cleaned_data, "feedback": feedback, "comments": comments}


class AnswerForm(forms.Form):
    answer = forms.CharField(error_messages={"required": "Write an answer."})

    def clean_answer(self) -> str:
        return _plain(self.cleaned_data["answer"])


class ApprovalForm(forms.Form):
    decision = forms.ChoiceField(choices=[(each, each) for each in ("once", "run", "deny")])


def _comment(name: str, text: str) -> LineComment:
    if not (place := _COMMENT_NAME.fullmatch(name)):
        raise forms.ValidationError("A comment does not say which line it is about.")
    side, line, path = place.groups()
    return LineComment(
        path=path, line=int(line), side="old" if side == "old" else "new", text=_plain(text)
    )


def _plain(text: str) -> str:
    """Browsers send a textarea's line ends as CRLF."""
    return text.replace("\r\n", "\n")
