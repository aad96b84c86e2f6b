from django import forms

from runs.web.starting.forms import AttachmentsField


def plain(text: str) -> str:
    """Browsers send a textarea's line ends as CRLF."""
    return text.replace("\r\n", "\n")


class Text(forms.CharField):
    def to_python(self, value: object) -> str:
        return plain(super().to_python(value) or "")


class AnswerForm(forms.Form):
    answer = Text(error_messages={"required": "Write an answer."})


class OutcomeForm(forms.Form):
    decision = forms.ChoiceField(choices=[(each, each) for each in ("confirm", "revise")])
    feedback = Text(required=False)

    def clean_feedback(self) -> str:
        feedback: str = self.cleaned_data["feedback"]
        if feedback and self.cleaned_data.get("decision") == "confirm":
            raise forms.ValidationError(
                "Confirming would drop what you wrote. Choose Revise, or clear it."
            )
        return feedback


class SteerForm(forms.Form):
    kind = forms.CharField(error_messages={"required": "Choose how to steer."})
    instruction = Text(required=False)
    child_id = forms.UUIDField(
        required=False, error_messages={"invalid": "The run has no such child."}
    )


class FollowUpForm(forms.Form):
    prompt = forms.CharField(error_messages={"required": "Say what should happen next."})
    attachments = AttachmentsField()


class ApprovalForm(forms.Form):
    decision = forms.ChoiceField(choices=[(each, each) for each in ("once", "run", "deny")])
