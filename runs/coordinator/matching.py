"""Choosing the workflow that fits a goal."""

from dataclasses import dataclass

from pydantic import Field, ValidationInfo, field_validator

from projects.refusals import Refusal
from runs.agents.briefs.brief import Output
from runs.coordinator.consulting import consult
from runs.coordinator.shapes import builds_and_tests
from runs.engine.context import StepContext
from runs.engine.values.inputs import needs_inputs
from runs.models import Run
from workflows.language import Workflow
from workflows.library.entries import (
    DEFAULT_ID,
    Entry,
    built_in_workflows,
    is_allowed,
    list_workflows,
    require_active,
)
from workflows.library.requirements import Staff, missing_check_sets
from workflows.skills.library import require_skills

FALLBACK_ID = "software-delivery"


@dataclass(frozen=True)
class Choice:
    entry: Entry
    reason: str
    produces_code: bool = False
    is_fallback: bool = False

    @property
    def workflow(self) -> Workflow:
        return self.entry.valid_workflow()


class Match(Output):
    """Submit the workflow that fits the task best."""

    tool_name = "submit_workflow"

    workflow_id: str
    reason: str = Field(min_length=1, max_length=1000, description="One sentence, for the person.")
    produces_code: bool = Field(description="Whether the task changes software or its build.")

    @field_validator("workflow_id")
    @classmethod
    def _is_offered(cls, workflow_id: str, info: ValidationInfo) -> str:
        if info.context and workflow_id not in info.context:
            raise ValueError(f"must be one of {', '.join(info.context)}")
        return workflow_id


def requested(run: Run) -> Choice:
    entry = Entry.from_text(run.pinned_yaml, run.workflow_source)
    return Choice(entry, "It was chosen before the run started.")


def match(context: StepContext, *, for_code: bool = False) -> Choice:
    """``for_code`` offers only the workflows that have Build & Test.

    The chosen file's text is journalled, so that no later edit can change the choice.
    """
    if "choice" not in context.journal:
        choice = _ask(context, for_code)
        context.journal.save(
            "choice", {**vars(choice), "entry": [choice.entry.text, choice.entry.source]}
        )
    saved = context.journal["choice"]
    return Choice(**{**saved, "entry": Entry.from_text(*saved["entry"])})


def _ask(context: StepContext, for_code: bool) -> Choice:
    project = context.project
    staff = Staff.of(project)
    offered = {
        entry.id: entry
        for entry in list_workflows(project)
        if entry.workflow
        and is_allowed(project, entry.id)
        and _can_take_over(context.run, entry.valid_workflow())
        and not needs_inputs(entry.valid_workflow())
        and not staff.unstaffed(entry.valid_workflow())
        and not missing_check_sets(context.settings, entry.valid_workflow())
        and (not for_code or builds_and_tests(entry.valid_workflow()))
    }
    if not offered:
        [fallback] = (entry for entry in built_in_workflows() if entry.id == FALLBACK_ID)
        require_active(project, fallback.valid_workflow())
        reason = "None of the project's workflows that its squad can staff fits this work."
        return Choice(fallback, reason, produces_code=for_code, is_fallback=True)
    default = project.default_workflow_id or DEFAULT_ID
    workflows = [entry.workflow for entry in offered.values()]
    answer = consult(context, "match", Match, list(offered), workflows=workflows, default=default)
    reason = f"Work on code needs Build & Test. {answer.reason}" if for_code else answer.reason
    return Choice(offered[answer.workflow_id], reason, answer.produces_code)


def _can_take_over(run: Run, workflow: Workflow) -> bool:
    """The run has its branch by now, and has fetched it with the project's own connection."""
    is_elsewhere = workflow.credential or workflow.base_branch not in ("", run.target_branch)
    if workflow.template or not workflow.active or is_elsewhere:
        return False
    try:
        require_skills(run.project, workflow)
    except Refusal:
        return False
    return True
