from django import forms
from django.http import QueryDict
from django.utils.html import format_html

from projects.llm.providers.selection import MAX_NAME_LENGTH
from projects.models import Project
from projects.people.accounts.models import User
from projects.squads.tiers import model_for
from runs.actions import start_orchestration, start_run
from runs.actions.forks.points import prompted_node
from runs.models import Coordination, Run, Step
from runs.web.starting.input_forms import chosen_workflow, redraws_inputs
from workflows.library.entries import DEFAULT_ID, Entry, list_with_templates
from workflows.library.inputs_form import InputsForm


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

    def __init__(self, project: Project, data: QueryDict | None = None) -> None:
        super().__init__(data, initial={"mode": "auto"})
        self.project = project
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

    def clean(self) -> None:
        if self.cleaned_data.get("mode") == "as_drawn" and self.cleaned_data["auto_approve_tools"]:
            self.add_error(
                "auto_approve_tools", "This needs the Coordinator. Choose another start."
            )

    def is_valid(self) -> bool:
        return super().is_valid() and self.inputs.is_valid()

    def start(self, user: User) -> Run:
        options = {**self.cleaned_data, "inputs": self.inputs.cleaned_data}
        mode, asked = options.pop("mode"), (options.pop("task"), options.pop("workflow"))
        if mode == "as_drawn":
            return start_run(
                user, self.project, *asked, inputs=options["inputs"], model=options["model"]
            )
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
