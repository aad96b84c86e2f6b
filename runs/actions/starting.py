"""Starting a run. Whatever can be known to go wrong is refused here, before any spend."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db import transaction

from projects.models import Project, Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.people.audit.recording import record
from projects.refusals import Conflict, Refusal
from projects.repository.git import Repository
from projects.settings.reading import read_settings
from projects.squads.tiers import require_models
from runs.actions.attaching import chosen_attachments
from runs.actions.forks.carrying import carry_over
from runs.actions.issues import take_issues
from runs.actions.preflight import (
    named_base,
    require_folder,
    require_free_branch_name,
    require_runnable,
)
from runs.actions.uncommitted import (
    require_may_take_uncommitted,
    take_uncommitted,
    uncommitted_warnings,
)
from runs.agents.assignment import members_needed, require_options, require_roles
from runs.checks.gates.gate_files import GATE_FILES
from runs.checks.gates.rule_changes import rules_of
from runs.engine import clock
from runs.engine.archiving import bring_back
from runs.engine.checkpoints import files_of, retain
from runs.engine.events import emit
from runs.engine.pin import pin, pinned_workflow
from runs.engine.pull_requests import settle_delivery
from runs.engine.values.inputs import seed
from runs.engine.waits.wakeup import wake_workers
from runs.models import Attachment, Coordination, Run
from runs.workspace.gaps import commit_gaps, worktree_gaps
from runs.workspace.uncommitted import put_onto
from workflows.library.entries import Entry, find_workflow
from workflows.library.requirements import require_check_sets

MAX_TASK_CHARACTERS = 32_000

BeforeSaving = Callable[[Run], None]
"""Opens the transaction that saves a run, when git has been asked all. It may raise to stop it."""


@dataclass(frozen=True)
class Given:
    """What a person gives a run to start from, beside its task."""

    branch: str = ""
    """It starts from this one and lands on it. Empty for the workflow's, or else the project's."""
    uncommitted: bool = False
    """The change begins with what is uncommitted in the project's checkout."""
    attachments: Sequence[UUID] = ()


NOTHING_MORE = Given()


def start_run(
    user: User,
    project: Project,
    task: str,
    workflow: str | Entry = "",
    *,
    inputs: Mapping[str, object] | None = None,
    model: str = "",
    given: Given = NOTHING_MORE,
    attended_until: datetime | None = None,
    before_saving: BeforeSaving = lambda run: None,
) -> Run:
    """Walk ``workflow`` as drawn: an id, a loaded file, or else the project's default."""
    run = _new_run(
        user, project, task, inputs=dict(inputs or {}), model=model, attended_until=attended_until
    )
    pin(run, find_workflow(project, workflow) if isinstance(workflow, str) else workflow)
    return _start(user, run, given, None, before_saving)


def start_orchestration(
    user: User,
    project: Project,
    goal: str,
    workflow: str | Entry = "",
    *,
    mode: str = Coordination.Mode.DEFINE_OUTCOME,
    autopilot: bool = False,
    auto_approve_tools: bool = False,
    inputs: Mapping[str, object] | None = None,
    model: str = "",
    given: Given = NOTHING_MORE,
    attended_until: datetime | None = None,
    before_saving: BeforeSaving = lambda run: None,
) -> Run:
    """Hand a goal to the Coordinator. It chooses the workflow, unless ``workflow`` names one."""
    run = _new_run(
        user, project, goal, inputs=dict(inputs or {}), model=model, attended_until=attended_until
    )
    run.auto_approve_tools = auto_approve_tools
    if workflow:
        pin(run, find_workflow(project, workflow) if isinstance(workflow, str) else workflow)
    return _start(user, run, given, Coordination(mode=mode, autopilot=autopilot), before_saving)


def _start(
    user: User, run: Run, given: Given, coordination: Coordination | None, before: BeforeSaving
) -> Run:
    project = run.project
    attachments = chosen_attachments(user, project, given.attachments)
    if given.uncommitted:
        require_may_take_uncommitted(user, project)
    run.target_branch = _branch_asked_for(project, given)
    if given.uncommitted:
        repository = _repository_of(project)
        run.uncommitted_work = take_uncommitted(project, repository, run.target_branch)
    return launch(run, coordination, before, [*attachments, *take_issues(user, run)])


def start_warnings(project: Project, given: Given = NOTHING_MORE) -> list[str]:
    """What a person should know before they start a run."""
    repository = _repository_of(project)
    branch = _branch_asked_for(project, given) or project.default_branch
    about_edits = uncommitted_warnings(project, repository, branch, is_taken=given.uncommitted)
    return about_edits + branch_warnings(project, branch)


def branch_warnings(project: Project, branch: str) -> list[str]:
    repository = _repository_of(project)
    tip = repository.tip(branch)
    warnings = worktree_gaps(repository, tip) if tip else []
    if tip and branch != project.default_branch and _has_other_settings(project, repository, tip):
        warnings.append(
            f"{branch} has other files in .agentweaver. Settings, checks and workflows are "
            "those of the checkout, whichever branch a run starts from."
        )
    warnings += commit_gaps(repository)
    if not read_settings(project).default_checks:
        warnings.append("This project has no checks, so the change will be marked unverified.")
    return warnings


def _has_other_settings(project: Project, repository: Repository, tip: str) -> bool:
    paths = [project.from_top(path) for path in GATE_FILES]
    head = repository.git.optional("rev-parse", "--quiet", "--verify", "HEAD")
    return bool(head and repository.git.text("diff-tree", "-r", head, tip, "--", *paths))


def _branch_asked_for(project: Project, given: Given) -> str:
    """Uncommitted work belongs to the branch that is checked out."""
    if given.uncommitted and not given.branch:
        return _repository_of(project).require_branch()
    return given.branch


def _repository_of(project: Project) -> Repository:
    """Opening one that has gone gives the refusal."""
    repository = Repository(project.path) if project.is_available else Repository.open(project.path)
    if not project.has_folder:  # Its settings are there, so the run would have no checks.
        raise Conflict(
            "folder_missing",
            f"There is no folder {project.folder} in {project.path}. "
            "Check out a branch that has it, or relink the project under Settings.",
        )
    return repository


def _new_run(user: User, project: Project, task: str, **fields: object) -> Run:
    require_role(user, project, Role.CONTRIBUTOR)
    if project.is_demo and project.runs.exists():
        raise Refusal(
            "demo_is_scripted", "The demo's model knows one task. Create a project for your own."
        )
    return Run(project=project, task=checked_task(task), created_by=user, **fields)


def checked_task(task: str) -> str:
    task = task.replace("\r\n", "\n").strip()
    if not task:
        raise Refusal("task_required", "Say what the run should do.")
    if len(task) > MAX_TASK_CHARACTERS:
        raise Refusal(
            "task_too_long", f"A task can have {MAX_TASK_CHARACTERS:,} characters at most."
        )
    return task


def launch(
    run: Run,
    coordination: Coordination | None = None,
    before_saving: BeforeSaving = lambda run: None,
    attachments: Sequence[Attachment] = (),
) -> Run:
    project = run.project
    if run.is_pinned:
        require_runnable(run)
    seed(run, pinned_workflow(run) if run.is_pinned else None)
    if not project.is_demo:
        # A plan can hand work to anyone, whatever its workflow names.
        workflow = None if coordination else pinned_workflow(run)
        drawn = pinned_workflow(run).model if run.is_pinned else ""
        require_models(project, members_needed(project, workflow), run.model, drawn=drawn)
    if run.is_pinned and not (coordination and coordination.borrows_roles):
        require_roles(project, pinned_workflow(run))
    settings, run.starting_rules = read_settings(project), rules_of(project)
    if run.is_pinned:
        require_options(run, pinned_workflow(run))
        require_check_sets(settings, pinned_workflow(run))

    repository = _repository_of(project)
    run.target_branch, tip = named_base(run, repository)
    if tip is None:
        raise Conflict(
            "branch_has_no_commits",
            f"The branch {project.default_branch} has no commit to start from. "
            "Make a first commit, or choose another branch in the project's settings.",
        )
    require_free_branch_name(run, repository)
    require_folder(project, repository, run.target_branch, tip)
    gaps = worktree_gaps(repository, tip)
    run.base_commit = run.head_commit = tip
    run.base_tree = run.tree_hash = repository.tree_of_tip(tip)
    if point := run.forked_from:
        _take_over(run, point.run, point.checkpoint["files"], repository)
        run.context = point.checkpoint["context"]
        # A fork that only passes gates may never need a worktree, which would make its branch.
        repository.git.run("update-ref", f"refs/heads/{run.worktree_branch}", run.head_commit)
    elif run.follows and run.follows.has_unlanded_changes:
        _take_over(run, run.follows, files_of(run.follows), repository)
    elif run.uncommitted_work:
        _require_commit(repository, run.uncommitted_work)
        run.head_commit, run.tree_hash = put_onto(repository, run.uncommitted_work, tip)
    run.claimable_at = clock.now()
    with transaction.atomic():
        before_saving(run)
        run.save()
        run.attachments.add(*attachments)
        record(
            run.created_by,
            "run.started",
            project,
            run,
            run_id=run.pk,
            workflow=run.workflow_id,
            retry_of=run.retried_from_id,
            follow_up_to=run.follows_id,
            revert_of=run.reverts_id,
            branch=run.target_branch,
            uncommitted_work=run.uncommitted_work or None,
            fork_of=point and point.run_id,
        )
        # Nobody is shown the warnings of a run that a schedule or an event starts.
        for gap in gaps:
            emit(run, "run.warning", message=gap)
        settle_delivery(run)
        if coordination:
            coordination.run = run
            coordination.save()
        if point:
            carry_over(run, point)
        wake_workers()
    if run.uncommitted_work:
        retain(repository, run, {run.uncommitted_work, run.head_commit})
    return run


def _take_over(run: Run, source: Run, files: Mapping[str, object], repository: Repository) -> None:
    """The base stays too, so that the gates and the reviewer see the whole change."""
    commit = str(files["head_commit"])
    bring_back(source, commit)
    for each in filter(None, (commit, run.uncommitted_work)):
        _require_commit(repository, each)
    for name, value in files.items():
        setattr(run, name, value)


def _require_commit(repository: Repository, commit: str) -> None:
    if not repository.has_commit(commit):
        message = f"The files to go on from, at commit {commit[:8]}, are gone from the repository."
        raise Conflict("run_files_gone", f"{message} Start a new run.")
