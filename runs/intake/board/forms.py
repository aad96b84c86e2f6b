from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.text import Truncator

from projects.models import Project
from projects.web.editing import EditForm, EditMixin
from runs.intake.board.columns import open_tasks
from runs.intake.board.models import (
    MAX_EXTERNAL_ID_CHARACTERS,
    MAX_TITLE_CHARACTERS,
    SETTINGS,
    Board,
    Task,
)
from runs.web.starting.input_forms import chosen_workflow, redraws_inputs
from workflows.library.entries import Entry, list_workflows
from workflows.library.inputs_form import InputsForm


class TaskForm(EditForm):
    title = forms.CharField(
        max_length=MAX_TITLE_CHARACTERS,
        widget=forms.TextInput({"autofocus": True, "autocomplete": "off", "data-keep": True}),
        error_messages={"required": "Give the task a title."},
    )
    description = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 6, "placeholder": "What should be true once it is done?"}),
    )
    # Not a ChoiceField: the action says why a workflow cannot run, with file and line.
    workflow_id = forms.CharField(label="Workflow", required=False, widget=forms.Select)
    waits_for = forms.CharField(
        required=False,
        widget=forms.Select,
        help_text="It starts only once the other task's work has landed.",
    )
    external_id = forms.CharField(
        label="External id (optional)",
        required=False,
        max_length=MAX_EXTERNAL_ID_CHARACTERS,
        help_text="Its key in another tracker. The same key is never captured twice.",
    )

    def __init__(self, project: Project, data: QueryDict | None, task: Task | None = None) -> None:
        super().__init__(data)
        choices = {"": "Let the Coordinator choose"} | {
            entry.id: entry.workflow.name for entry in list_workflows(project) if entry.workflow
        }
        if task:
            del self.fields["external_id"]
            self.initial = {name: getattr(task, name) for name in self.fields}
            self.initial["waits_for"] = task.waits_for_id
            self.stored_values = self.initial | {"Inputs": task.inputs}
            if task.workflow_yaml:
                choices[task.workflow_id] = f"{task.workflow_id} (as it was when queued)"
            choices.setdefault(task.workflow_id, f"{task.workflow_id} (missing or invalid)")
        self.fields["workflow_id"].widget.choices = list(choices.items())
        self.fields["workflow_id"].widget.attrs |= redraws_inputs(project)
        self.fields["waits_for"].widget.choices = [
            ("", "No other task"),
            *((each.pk, Truncator(each.title).chars(80)) for each in awaitable(project, task)),
        ]
        chosen = data or self.initial
        if task and task.workflow_yaml and chosen.get("workflow_id") == task.workflow_id:
            workflow = Entry.from_text(task.workflow_yaml, task.workflow_source).workflow
        else:
            workflow = chosen_workflow(project, chosen)
        self.inputs = InputsForm(workflow, data, task.inputs if task else None)

    def is_valid(self) -> bool:
        return super().is_valid() and self.inputs.is_valid()


def awaitable(project: Project, task: Task | None) -> list[Task]:
    """What the task may be told to wait for, which includes what it waits for now."""
    now = [task.waits_for] if task and task.waits_for else []
    return [each for each in dict.fromkeys([*open_tasks(project), *now]) if each != task]


class MoveForm(forms.Form):
    """With no state, the task stays in its column. With no index, it goes last."""

    state = forms.CharField(required=False)
    index = forms.IntegerField(required=False, min_value=0)


class SettingsForm(EditMixin, forms.ModelForm[Board]):
    class Meta:
        model = Board
        fields = SETTINGS

    def __init__(self, *args: Any, editable: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            field.disabled = not editable
