"""The one form behind the Run button, wherever a workflow is shown."""

import re
from collections.abc import Mapping
from typing import Any
from uuid import UUID

from django import forms
from django.http import QueryDict

from projects.base.slots import Slot
from projects.models import Project
from projects.people.accounts.models import User
from projects.refusals import Refusal, refusals_on
from projects.squads.actions import staff_role
from workflows.language import Node, Workflow
from workflows.language.context.references import DATA_FIELDS, references, texts_in
from workflows.library.entries import Entry
from workflows.library.inputs_form import InputsForm

start_as_drawn: Slot[[User, Project, str, Entry, Mapping[str, object]], UUID] = Slot(
    "start_as_drawn"
)

_TASK = re.compile(r"\btask\b", re.IGNORECASE)


def needs_task(workflow: Workflow) -> bool:
    """It does unless its own prompts say what to do."""
    agents = [node for node in workflow.success_path() if node.type == "prompt"]
    if (agents and not agents[0].prompt) or any(map(needs_task, workflow.called.values())):
        return True
    return any(map(_rests_on_task, workflow.nodes))


def _rests_on_task(node: Node) -> bool:
    data = texts_in([getattr(node, name) for name in DATA_FIELDS])
    read = [node.key, *(found["key"] for text in data for found in references(text))]
    return node.type == "review_pull_request" or "task" in read or bool(_TASK.search(node.prompt))


def standing_task(workflow: Workflow) -> str:
    """The task of a run for which nobody has written one."""
    return f"Run {workflow.name}\n\n{workflow.description}".strip()


class RunForm(forms.Form):
    task = forms.CharField(
        label="Task (optional)",
        required=False,
        widget=forms.Textarea(
            {"rows": 3, "placeholder": "Anything to add to what the workflow says."}
        ),
        error_messages={"required": "Say what the run should do."},
    )

    def __init__(
        self,
        entry: Entry,
        data: QueryDict | None = None,
        task: str = "",
        given: Mapping[str, object] | None = None,
    ) -> None:
        """``task`` and ``given`` are those of an earlier run, for the form to open with."""
        self.entry, self.workflow = entry, entry.valid_workflow()
        self.standing_task = standing_task(self.workflow)
        is_written = task != self.standing_task
        super().__init__(data, initial={"task": task if is_written else ""}, auto_id="run_%s")
        self.inputs = InputsForm(self.workflow, data, given)
        self.missing_roles: object = ()
        # A built-in workflow is a method, with no subject of its own.
        if entry.is_built_in or needs_task(self.workflow):
            self.require_task()

    def require_task(self) -> None:
        field = self.fields["task"]
        field.required, field.label = True, "Task"
        field.widget.attrs["placeholder"] = "The first line is the title."

    def start(self, user: User, project: Project) -> UUID | None:
        """The new run's id, or None with the reason on the form."""
        if not all([self.is_valid(), self.inputs.is_valid()]):
            return None
        task = self.cleaned_data.get("task") or self.standing_task
        with refusals_on(self):
            try:
                for role_id in self.data.get("add_roles", "").split():
                    staff_role(user, project, role_id)
                return start_as_drawn(user, project, task, *self.to_run())
            except Refusal as refusal:
                self.missing_roles = refusal.details.get("roles", ())
                raise
        return None

    def to_run(self) -> tuple[Entry, dict[str, Any]]:
        """The workflow and its inputs."""
        return self.entry, self.inputs.cleaned_data
