"""The one form behind the Run button, wherever a workflow is shown."""

from collections.abc import Mapping
from functools import cache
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
from workflows.language.context.references import keys_used_by
from workflows.library.entries import Entry, built_in_workflows
from workflows.library.inputs_form import InputsForm

start_as_drawn: Slot[[User, Project, str, Entry, Mapping[str, object]], UUID] = Slot(
    "start_as_drawn"
)


def needs_task(workflow: Workflow) -> bool:
    """Whether a step reads the task, or the first agent has no subject without it."""
    prompts = [node.prompt.strip() for node in workflow.success_path() if node.type == "prompt"]
    return (
        bool(prompts and prompts[0] in _prompts_without_subject())
        or any(map(_reads_task, workflow.nodes))
        or any(map(needs_task, workflow.called.values()))
    )


@cache
def _prompts_without_subject() -> set[str]:
    """A built-in's prompts give only a method, and so they do in a copy of it."""
    workflows = (entry.valid_workflow() for entry in built_in_workflows())
    return {"", *(node.prompt.strip() for each in workflows for node in each.nodes)}


def _reads_task(node: Node) -> bool:
    return node.type == "review_pull_request" or "task" in keys_used_by(node)


def standing_task(workflow: Workflow) -> str:
    """The task of a run for which nobody has written one."""
    return f"Run {workflow.name}\n\n{workflow.description}".strip()


class RunForm(forms.Form):
    task = forms.CharField(
        label="Task (optional)",
        required=False,
        widget=forms.Textarea(
            {"rows": 3, "placeholder": "Left empty, agents go by the workflow's prompts alone."}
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
