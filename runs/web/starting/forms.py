from contextlib import suppress
from dataclasses import fields
from typing import Any
from uuid import UUID

from django import forms
from django.http import QueryDict
from django.utils.html import format_html

from projects.actions import branches_of
from projects.llm.providers.selection import MAX_NAME_LENGTH
from projects.models import Project
from projects.people.accounts.models import User
from projects.refusals import Refusal
from projects.squads.tiers import model_for
from runs.actions import start_orchestration, start_run, start_warnings
from runs.actions.forks.points import last_work, prompted_node, takes_task
from runs.actions.starting import Given
from runs.models import Coordination, Run, Step
from runs.models.attachment import AttachmentQuerySet
from runs.web.starting.input_forms import chosen_workflow, redraws_inputs
from workflows.library.entries import DEFAULT_ID, Entry, list_with_templates
from workflows.library.inputs_form import InputsForm


class AttachmentsField(forms.Field):
    """The ids of the files that `runs/web/starting/attach.html` has uploaded."""

    widget = forms.MultipleHiddenInput

    def __init__(self) -> None:
        super().__init__(required=False)

    def to_python(self, value: Any) -> list[UUID]:
        return [forms.UUIDField().clean(each) for each in value or ()]


class StartForm(forms.Form):
    MODES = {
        "auto": ("Ask only if needed", "For a question, a risky assumption or a large plan."),
        "confirm": ("Confirm the outcome first", "The Coordinator says back the goal, and waits."),
        "direct": ("Direct", "The Coordinator plans the work at once."),
        "autopilot": ("Autopilot", "It confirms its own outcome. You still approve the merge."),
        "as_drawn": ("Run the workflow exactly as drawn", "No Coordinator, and no plan."),
    }

    task = forms.CharField(
        widget=forms.Textarea(
            {"rows": 3, "placeholder": "Describe a change or a bug. The first line is the title."}
        ),
        error_messages={"required": "Say what the run should do."},
    )
    mode = forms.ChoiceField(
        label="How to start",
        required=False,
        choices=[
            (mode, format_html('<span>{} <small class="field-help">{}</small></span>', *words))
            for mode, words in MODES.items()
        ],
        widget=forms.RadioSelect({"class": "choice-cards"}),
    )
    auto_approve_tools = forms.BooleanField(
        label="Auto-approve tools",
        required=False,
        help_text="Commands that would wait for your approval run at once, even with no sandbox.",
    )
    # Not a ChoiceField: the action says why a workflow cannot run, with file and line.
    workflow = forms.CharField(required=False, widget=forms.Select)
    model = forms.CharField(label="Model (optional)", required=False, max_length=MAX_NAME_LENGTH)
    branch = forms.CharField(
        required=False, widget=forms.Select, help_text="The run starts from it and lands on it."
    )
    uncommitted = forms.BooleanField(required=False)
    attachments = AttachmentsField()

    def __init__(self, project: Project, data: QueryDict | None = None) -> None:
        super().__init__(data, initial={"mode": "auto"})
        self.project, self.given = project, Given()
        self.fields["branch"].widget.choices = self._branches
        self.inputs = InputsForm(chosen_workflow(project, data or {}), data)
        self.fields["workflow"].widget.attrs |= redraws_inputs(project)
        self.fields["mode"].widget.attrs |= redraws_inputs(project)
        choices = [
            (entry.id, _name_of(entry))
            for entry in list_with_templates(project)
            if entry.workflow is None or entry.workflow.active
        ]
        self.fields["workflow"].widget.choices = [("", "Let the Coordinator choose"), *choices]
        default = project.default_workflow_id or DEFAULT_ID
        self.fields[
            "workflow"
        ].help_text = (
            f"With none named, the project's default runs: {dict(choices).get(default, default)}."
        )
        usual = {model_for(project, member).name for member in project.members.active()}
        self.fields["model"].widget.attrs.update(
            placeholder="Each member's own"
            if len(usual) > 1
            else "".join(usual) or "provider:name",
            spellcheck="false",
        )

    def _branches(self) -> list[tuple[str, str]]:
        usual, names = self.project.default_branch, {self.data.get("branch", "")}
        with suppress(Refusal):  # The page says what is wrong with the repository.
            names.update(branches_of(self.project))
        return [("", f"{usual} (default)"), *((name, name) for name in sorted(names - {"", usual}))]

    def clean(self) -> None:
        names = (each.name for each in fields(Given) if each.name in self.cleaned_data)
        self.given = Given(**{name: self.cleaned_data.pop(name) for name in names})
        if self.cleaned_data.get("mode") == "as_drawn" and self.cleaned_data["auto_approve_tools"]:
            self.add_error(
                "auto_approve_tools", "This needs the Coordinator. Choose another start."
            )

    def is_valid(self) -> bool:
        return super().is_valid() and self.inputs.is_valid()

    def attached_by(self, user: User) -> AttachmentQuerySet:
        usable = self.project.attachments.accessible_to(user).kept().without_content()
        return usable.filter(pk__in=self.given.attachments)

    def further_warnings(self) -> list[str]:
        """Those that the choices bring, which the page could not show beforehand."""
        if not (self.given.branch or self.given.uncommitted):
            return []
        shown = start_warnings(self.project)
        return [each for each in start_warnings(self.project, self.given) if each not in shown]

    def start(self, user: User) -> Run:
        options = {**self.cleaned_data, "inputs": self.inputs.cleaned_data, "given": self.given}
        mode, asked = options.pop("mode"), (options.pop("task"), options.pop("workflow"))
        if mode == "as_drawn":
            del options["auto_approve_tools"]
            return start_run(user, self.project, *asked, **options)
        if mode not in ("confirm", "autopilot"):
            options["mode"] = mode or Coordination.Mode.AUTO
        autopilot = mode == "autopilot"
        return start_orchestration(user, self.project, *asked, autopilot=autopilot, **options)


def _name_of(entry: Entry) -> str:
    """An instance may have its template's name."""
    if entry.workflow is None:
        return f"{entry.id} (has errors)"
    return entry.workflow.name + " (template)" * entry.workflow.template


class ForkForm(forms.Form):
    task = forms.CharField(
        widget=forms.Textarea({"rows": 4}),
        error_messages={"required": "Say what the run should do."},
    )
    prompt = forms.CharField(
        label="The step's prompt",
        required=False,
        widget=forms.Textarea({"rows": 6}),
        help_text="For this fork only. The workflow's file stays as it is.",
    )
    model = forms.CharField(
        label="Model (optional)",
        required=False,
        max_length=MAX_NAME_LENGTH,
        widget=forms.TextInput({"placeholder": "provider:name", "spellcheck": "false"}),
        help_text="For every agent from here on. With none, each uses its usual model.",
    )

    def __init__(self, point: Step, data: QueryDict | None = None) -> None:
        super().__init__(data, initial={"task": point.run.task, "model": point.run.model})
        if node := prompted_node(point):
            self.initial["prompt"] = node.prompt.strip()
        else:
            del self.fields["prompt"]
        if not takes_task(point):
            del self.fields["task"]
            self.last_work = last_work(point)
