"""The workflows among which the Coordinator chooses."""

from dataclasses import dataclass

from django.utils.functional import cached_property

from projects.models import Project
from projects.refusals import Refusal
from runs.coordinator.shapes import Weight, builds_and_tests, producer_of, weight_of
from runs.engine.context import StepContext
from runs.engine.pull_requests import number_to_review, reviews_pull_request
from runs.engine.values.inputs import needs_inputs
from runs.models import Run
from workflows.language import Node, Workflow
from workflows.language.calls import expand
from workflows.library.entries import Entry, built_in_workflows, is_allowed, list_with_templates
from workflows.library.requirements import Staff, missing_check_sets
from workflows.skills.library import require_skills

FALLBACK_ID = "software-delivery"


@dataclass(frozen=True)
class Candidate:
    entry: Entry
    reason: str = ""
    """Why it is taken, where that is not for the model to say."""
    is_fallback: bool = False

    @cached_property
    def workflow(self) -> Workflow:
        """With the steps of those that it calls."""
        return expand(self.entry.valid_workflow())

    @property
    def weight(self) -> Weight:
        return weight_of(self.workflow)

    @property
    def suits_code(self) -> bool:
        return builds_and_tests(self.workflow)

    @property
    def producer(self) -> Node | None:
        return producer_of(self.workflow)

    @property
    def purpose(self) -> str:
        """A built-in's description ends in what it is for. Its weight says the rest."""
        workflow = self.workflow
        if self.entry.is_built_in:
            return workflow.description.rpartition(" Use it ")[2]
        return f"{workflow.name}. {workflow.description}"


def requested(run: Run) -> Candidate:
    entry = Entry.from_text(run.pinned_yaml, run.workflow_source)
    return Candidate(entry, "It was chosen before the run started.")


def fallback() -> Candidate:
    [entry] = (entry for entry in built_in_workflows() if entry.id == FALLBACK_ID)
    reason = "None of the project's workflows that its squad can staff fits this work."
    return Candidate(entry, reason, is_fallback=True)


def candidates(context: StepContext) -> list[Candidate]:
    """Those that the project allows and that can run now, the lightest first.

    A blueprint cannot list the built-in templates, which are for work on code. So they are on
    offer wherever some workflow for code is, except one that lands nothing.
    """
    project, staff = context.project, Staff.of(context.project)
    valid = [Candidate(entry) for entry in list_with_templates(project) if entry.workflow]
    own = [
        each for each in valid if not each.workflow.template and is_allowed(project, each.entry.id)
    ]
    takes_code = any(each.suits_code for each in own)
    templates = [
        each
        for each in valid
        if each.workflow.template
        and each.entry.is_built_in
        and (each.entry.id == project.default_workflow_id or (takes_code and each.workflow.land))
    ]
    members = Staff.of_members(project)
    runnable = (
        each
        for each in (*own, *templates)
        if _can_take_over(context.run, each.workflow)
        and not needs_inputs(each.workflow)
        and not (staff if _is_wanted(project, each) else members).unstaffed(each.workflow)
        and not missing_check_sets(context.settings, each.workflow)
    )
    return sorted(runnable, key=lambda each: sum(each.weight))


def _is_wanted(project: Project, candidate: Candidate) -> bool:
    """Only a workflow that a person has written or preferred counts on the roles on call."""
    return not candidate.entry.is_built_in or candidate.entry.id == project.default_workflow_id


def _can_take_over(run: Run, workflow: Workflow) -> bool:
    """The run has its branch by now, and has fetched it with the project's own connection."""
    is_elsewhere = workflow.credential or workflow.base_branch not in ("", run.target_branch)
    if not workflow.active or is_elsewhere:
        return False
    try:
        require_skills(run.project, workflow)
        if reviews_pull_request(workflow):
            number_to_review(run)
    except Refusal:
        return False
    return True
