"""Undoing a landed run, in a run of its own that is checked and reviewed like any other."""

from dataclasses import replace
from pathlib import Path

from django.db import transaction

from projects.models import Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.refusals import Conflict
from projects.repository.forge.models import connection_of
from projects.repository.forge.remote import Remote
from projects.repository.forge.tokens import connection_with
from projects.repository.git import Repository
from runs.actions.starting import launch
from runs.engine.lease import lock
from runs.engine.pin import pin, pinned_workflow
from runs.engine.pull_requests import pull_request_of, starts_from_forge
from runs.models import Run
from runs.steps.pull_request.reaching import connection_for
from runs.steps.reverting.finding import build_revert, has_landed
from workflows.language import Workflow, dump
from workflows.library.entries import BUILT_IN, Entry

WORKFLOW = Path(__file__).with_name("revert.yaml")


def revert_run(user: User, run: Run) -> Run:
    """The new run's task is the message of its commit. It has a budget of its own."""
    require_role(user, run.project, Role.CONTRIBUTOR)
    _lock_for_revert(run)
    revert = Run(project=run.project, created_by=user, reverts=run, model=run.model)
    pin(revert, _workflow_for(run))
    revert.task = build_revert(run, _tip_for(revert)).message
    return launch(revert, before_saving=lambda revert: _lock_for_revert(run))


def can_be_reverted(run: Run) -> bool:
    return bool(run.ended_at) and not run.project.is_demo and has_landed(run)


@transaction.atomic
def _lock_for_revert(run: Run) -> None:
    """Git runs in no transaction, so this is asked before git, and again on saving."""
    lock(run)
    if not can_be_reverted(run):
        message = "Only a run that has landed a change and ended can be reverted, and not the demo."
        raise Conflict("run_not_revertible", message)
    if other := run.revert_runs.unfinished().first():
        message = "This run is already being reverted."
        raise Conflict("revert_in_progress", message, run_id=str(other.pk))


def _workflow_for(run: Run) -> Entry:
    """It goes to the branch that the change went to. A pull request is undone by another."""
    workflow = Entry.from_text(WORKFLOW.read_bytes(), BUILT_IN).valid_workflow()
    branch, credential = run.target_branch, pinned_workflow(run).credential
    if pull_request := pull_request_of(run):
        connection_for(run, pull_request.delivery)  # Refuses if that repository is out of reach.
        workflow, branch = _by_pull_request(workflow), pull_request.base
    text = dump(replace(workflow, base_branch=branch, credential=credential))
    return Entry.from_text(text, BUILT_IN)


def _by_pull_request(workflow: Workflow) -> Workflow:
    opening = replace(workflow.node("land"), type="open_pull_request", label="Pull request")
    nodes = (opening if node.id == opening.id else node for node in workflow.nodes)
    edges = (
        replace(edge, when="") if edge.source == opening.id else edge
        for edge in workflow.edges
        if edge.when != "blocked"
    )
    return replace(workflow, nodes=tuple(nodes), edges=tuple(edges))


def _tip_for(revert: Run) -> str:
    """Where the revert will start, so that what cannot be undone is refused at once."""
    workflow, project = pinned_workflow(revert), revert.project
    tip = Repository.open(project.path).tip(workflow.base_branch)
    if starts_from_forge(revert) and (connection := connection_of(project)):
        if workflow.credential:
            connection = connection_with(project, workflow.credential)
        tip = Remote(connection).fetch(workflow.base_branch)
    if tip is None:
        message = f"The branch {workflow.base_branch} no longer exists."
        raise Conflict("commit_not_on_branch", message)
    return tip
