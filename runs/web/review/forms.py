import re
from typing import Any

from django import forms

from runs.actions import LineComment
from runs.web.pages.forms import Text, plain

# The page adds one textarea per comment, named for the line that it is about.
_COMMENT_NAME = re.compile(r"comment:(old|new):([1-9][0-9]{0,8}):(.{1,4096})", re.DOTALL)


class TreeForm(forms.Form):
    tree_hash = forms.CharField(
        error_messages={"required": "The review does not say which change it is about. Reload."}
    )


class ReviewForm(TreeForm):
    EDITED = "edited"
    """No verdict: the person's edits are checked, and the change comes back."""

    verdict = forms.CharField(error_messages={"required": "Choose a verdict."})
    feedback = Text(required=False)
    commit_message = Text(required=False)
    decisions = forms.Field(required=False, widget=forms.MultipleHiddenInput)

    def clean_decisions(self) -> list[int]:
        return [forms.IntegerField().clean(each) for each in self.cleaned_data["decisions"]]

    def clean(self) -> dict[str, Any]:
        comments = [
            _comment(name, text)
            for name in self.data
            if name.startswith("comment:") and (text := self.data[name].strip())
        ]
        answer = self.cleaned_data
        if answer.get("verdict") == self.EDITED and (comments or answer.get("feedback")):
            raise forms.ValidationError(
                "That would drop what you wrote. Request changes sends it with your edits."
            )
        return {**answer, "comments": comments}


class QuestionForm(TreeForm):
    text = Text(error_messages={"required": "Write a question."})
    about = forms.CharField(required=False, strip=False)
    """The name of a line comment's box."""

    def clean(self) -> dict[str, Any]:
        asked = dict(self.cleaned_data)
        about = asked.pop("about", "")
        return {**asked, **_comment(about, asked.get("text", ""))} if about else asked


class FileForm(TreeForm):
    path = forms.CharField(max_length=4096, strip=False)


class FileTextForm(FileForm):
    text = forms.CharField(required=False, strip=False)
    replaces = forms.IntegerField(required=False, min_value=0, max_value=2**63 - 1)


class HandBackForm(forms.Form):
    note = Text(required=False)


def _comment(name: str, text: str) -> LineComment:
    if not (place := _COMMENT_NAME.fullmatch(name)):
        raise forms.ValidationError("A comment does not say which line it is about.")
    side, line, path = place.groups()
    return LineComment(
        path=path, line=int(line), side="old" if side == "old" else "new", text=plain(text)
    )
