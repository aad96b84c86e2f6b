import re
from typing import Any

from django import forms

from runs.actions import LineComment

# The page adds one textarea per comment, named for the line that it is about.
_COMMENT_NAME = re.compile(r"comment:(old|new):([1-9][0-9]{0,8}):(.{1,4096})", re.DOTALL)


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


class OutcomeForm(forms.Form):
    decision = forms.ChoiceField(choices=[(each, each) for each in ("confirm", "revise")])
    feedback = forms.CharField(required=False)

    def clean_feedback(self) -> str:
        if self.cleaned_data["feedback"] and self.cleaned_data.get("decision") == "confirm":
            raise forms.ValidationError(
                "Confirming would drop what you wrote. Choose Revise, or clear it."
            )
        return _plain(self.cleaned_data["feedback"])


class SteerForm(forms.Form):
    kind = forms.CharField(error_messages={"required": "Choose how to steer."})
    instruction = forms.CharField(required=False)
    child_id = forms.UUIDField(
        required=False, error_messages={"invalid": "The run has no such child."}
    )

    def clean_instruction(self) -> str:
        return _plain(self.cleaned_data["instruction"])


class FollowUpForm(forms.Form):
    prompt = forms.CharField(error_messages={"required": "Say what should happen next."})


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
