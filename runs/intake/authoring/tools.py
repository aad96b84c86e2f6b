"""Tools for the project's workflows. They act as the run's starter, and save no file."""

from abc import abstractmethod
from hashlib import sha256
from typing import Any

from django.core.exceptions import PermissionDenied
from pydantic import Field

from projects.llm.prompts import as_data
from projects.models import Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.refusals import Refusal
from runs.agents.tools.base import Call, Offer, Tool, ToolError
from runs.engine.events import scrub
from runs.intake.authoring.delegating import delegate_run, starter_of
from runs.intake.board.actions import capture_task
from runs.intake.board.models import Task
from workflows.editor.actions import open_draft
from workflows.language import Workflow, load
from workflows.library.actions import free_id, stem_of
from workflows.library.entries import find_file, find_workflow, list_with_templates
from workflows.library.instances import instance_text

MAX_DRAFTS_PER_RUN = 10
MAX_OPEN_REQUESTS = 20
REQUEST_PREFIX = "capability-request:"


class StartersTool(Tool):
    outlasts_run = True
    offered_as = Offer.NAMED

    def run(self, call: Call) -> str:
        try:
            user = starter_of(call.context.run)
            require_role(user, call.context.project, Role.CONTRIBUTOR)
            return self.run_as(user, call)
        except (Refusal, PermissionDenied) as refusal:
            raise ToolError(str(refusal)) from refusal

    @abstractmethod
    def run_as(self, user: User, call: Call) -> str: ...


class ReadWorkflow(StartersTool):
    """Get a workflow's YAML, or with no id list them all."""

    name = "read_workflow"
    outlasts_run = False

    id: str = ""

    def run_as(self, user: User, call: Call) -> str:
        project = call.context.project
        if self.id:
            entry = find_file(project, self.id) or find_workflow(project, self.id)
            return as_data(entry.text, "workflow")
        lines = [_line(entry.workflow) for entry in list_with_templates(project) if entry.workflow]
        return as_data("\n".join(lines), "workflows")


class DraftWorkflow(StartersTool):
    """Draft a workflow for a person to save. An existing id drafts an update."""

    name = "draft_workflow"

    yaml: str

    def run_as(self, user: User, call: Call) -> str:
        return _draft(user, call, self.yaml)


class InstantiateWorkflow(StartersTool):
    """Draft a workflow from a template, with defaults for its inputs."""

    name = "instantiate_workflow"

    template: str
    title: str
    inputs: dict[str, Any] = Field(default_factory=dict)

    def run_as(self, user: User, call: Call) -> str:
        project = call.context.project
        new_id = free_id(project, "", stem=stem_of(self.title))
        text = instance_text(
            project, self.template, new_id=new_id, name=self.title, inputs=self.inputs
        )
        return _draft(user, call, text)


class RunWorkflow(StartersTool):
    """Start a separate run on this run's budget, if the task calls for one."""

    name = "run_workflow"

    id: str
    task: str
    inputs: dict[str, Any] = Field(default_factory=dict)

    def run_as(self, user: User, call: Call) -> str:
        call.begin_effect()
        run = delegate_run(call.context.run, self.id, scrub(self.task), scrub(self.inputs))
        call.context.emit("agent.started_run", runId=str(run.pk), title=run.title)
        return f"Run {run.pk} is queued. It sees none of this run's changes; do not wait for it."


class RequestCapability(StartersTool):
    """Ask on the board for a tool that you lack."""

    name = "request_capability"

    title: str
    why: str

    def run_as(self, user: User, call: Call) -> str:
        context, title = call.context, " ".join(scrub(self.title).split())
        if not title:
            raise ToolError("Name the capability in the title.")
        requests = context.project.tasks.filter(external_id__startswith=REQUEST_PREFIX)
        if requests.in_state(Task.State.BACKLOG).count() >= MAX_OPEN_REQUESTS:
            raise ToolError(f"{MAX_OPEN_REQUESTS} requests already wait. Say it in your report.")
        _, is_new = capture_task(
            user,
            context.project,
            f"Capability request: {title}",
            f"{context.step.agent_name or context.step.label} asked for this in run "
            f"{context.run.pk}.\n\n{scrub(self.why)}",
            external_id=REQUEST_PREFIX + sha256(title.casefold().encode()).hexdigest()[:32],
        )
        return f"{'Filed' if is_new else 'It was filed before'}. Go on without it."


def _line(workflow: Workflow) -> str:
    notes = ["template"] * workflow.template + ["inactive"] * (not workflow.active)
    notes += [f"input {each.key}" for each in workflow.inputs]
    named = f"{workflow.id} ({', '.join(notes)})" if notes else workflow.id
    return f"{named}: {' '.join(workflow.description.split())[:200]}"


def _draft(user: User, call: Call, text: str) -> str:
    context, text = call.context, scrub(text)
    loaded = load(text)
    if loaded.workflow is None:
        raise ToolError("\n".join(["Nothing was drafted.", *map(str, loaded.errors)]))
    drafted = context.run.events.filter(type="agent.drafted_workflow")
    if drafted.count() >= MAX_DRAFTS_PER_RUN:
        raise ToolError(f"A run can make {MAX_DRAFTS_PER_RUN} drafts.")
    workflow_id = loaded.workflow.id if find_file(context.project, loaded.workflow.id) else ""
    if workflow_id:
        draft = user.drafts.filter(project=context.project, workflow_id=workflow_id).first()
        ours = drafted.values_list("payload__version", flat=True)
        if draft and draft.is_edited and f"{draft.pk}:{draft.revision}" not in ours:
            raise ToolError(f"{user} has unsaved edits to {workflow_id}, which must stay.")
    call.begin_effect()
    draft = open_draft(user, context.project, text=text, workflow_id=workflow_id)
    context.emit(
        "agent.drafted_workflow",
        title=loaded.workflow.name,
        draftId=str(draft.pk),
        version=f"{draft.pk}:{draft.revision}",
    )
    done = f"Drafted. It takes effect only if {user} saves it, on the Workflows page."
    return "\n".join([done, *map(str, loaded.warnings)])


TOOLS = (ReadWorkflow, DraftWorkflow, InstantiateWorkflow, RunWorkflow, RequestCapability)
