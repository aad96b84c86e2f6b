"""Starting a run. Whatever can be known to go wrong is refused here, before any spend."""

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from projects.access import require_role
from projects.accounts.models import User
from projects.git import Repository
from projects.models import Project, Role
from projects.policies.reading import read_settings
from projects.providers.selection import choose_model
from projects.refusals import Conflict, Refusal, Unprocessable
from runs.agents.assignment import require_roles
from runs.engine.jobs import wake_workers
from runs.engine.pin import PIN_VERSION, digest, pinned_workflow
from runs.engine.transitions import kind_of
from runs.models import Run
from runs.steps import STEPS
from workflows.language import Workflow
from workflows.library import Entry, find_workflow

MAX_TASK_CHARACTERS = 32_000


def start_run(
    user: User,
    project: Project,
    task: str,
    workflow: str | Entry = "",
    *,
    model: str = "",
    attended_until: datetime | None = None,
) -> Run:
    """Start ``workflow``, an id or a loaded file. With none, start the project's default."""
    require_role(user, project, Role.CONTRIBUTOR)
    if project.is_demo and project.runs.exists():
        raise Refusal(
            "demo_is_scripted", "The demo's model knows one task. Create a project for your own."
        )
    entry = find_workflow(project, workflow) if isinstance(workflow, str) else workflow
    definition = entry.valid_workflow()
    run = Run(
        project=project,
        task=_checked_task(task),
        model=model,
        created_by=user,
        attended_until=attended_until,
        workflow_id=definition.id,
        workflow_name=definition.name,
        workflow_source=entry.source,
        pinned_yaml=entry.text,
        pin_version=PIN_VERSION,
        pin_digest=digest(entry.text),
    )
    return _launch(run, definition)


def retry_run(user: User, run: Run) -> Run:
    """Start afresh from the branch as it is now, on the same pinned workflow and budget."""
    require_role(user, run.project, Role.CONTRIBUTOR)
    if not run.can_be_retried:
        raise Conflict(
            "run_not_retryable", "Only a failed, declined or cancelled run can be retried."
        )
    retry = Run(
        project=run.project,
        task=run.task,
        model=run.model,
        created_by=user,
        retried_from=run,
        budget_id=run.budget_id,
        workflow_id=run.workflow_id,
        workflow_name=run.workflow_name,
        workflow_source=run.workflow_source,
        pinned_yaml=run.pinned_yaml,
        pin_version=run.pin_version,
        pin_digest=run.pin_digest,
    )
    with transaction.atomic():
        Run.objects.select_for_update().get(pk=run.pk)
        if run.retries.unfinished().exists():
            raise Conflict("retry_in_progress", "This run is already being retried.")
        return _launch(retry, pinned_workflow(run))


def start_warnings(project: Project) -> list[str]:
    """What a person should know before they start a run."""
    warnings = []
    if paths := [
        path
        for path in Repository.open(project.path).uncommitted_paths()
        if not path.startswith((".agentweaver/", ".squad/"))  # We read these from the checkout.
    ]:
        named = ", ".join(paths[:3]) + (f" and {len(paths) - 3} more" if len(paths) > 3 else "")
        warnings.append(
            f"Uncommitted edits are not included ({named}). "
            f"The run starts from the last commit on {project.default_branch}."
        )
    if not read_settings(project).default_checks:
        warnings.append("This project has no checks, so the change will be marked unverified.")
    return warnings


def _checked_task(task: str) -> str:
    task = task.replace("\r\n", "\n").strip()
    if not task:
        raise Refusal("task_required", "Say what the run should do.")
    if len(task) > MAX_TASK_CHARACTERS:
        raise Refusal(
            "task_too_long", f"A task can have {MAX_TASK_CHARACTERS:,} characters at most."
        )
    return task


def _launch(run: Run, workflow: Workflow) -> Run:
    project = run.project
    if unsupported := sorted({n.type for n in workflow.nodes if kind_of(n) not in STEPS}):
        raise Unprocessable(
            "workflow_not_runnable",
            f"This release cannot run {' or '.join(unsupported)} nodes, which {workflow.id} uses.",
        )
    if not project.is_demo:
        choose_model(run.model or project.model)
    require_roles(project, workflow)
    read_settings(project)

    repository = Repository.open(project.path)
    tip = repository.tip(project.default_branch)
    if tip is None:
        raise Conflict(
            "branch_has_no_commits",
            f"The branch {project.default_branch} has no commit to start from. "
            "Make a first commit, or choose another branch in the project's settings.",
        )
    run.target_branch = project.default_branch
    run.base_commit = run.head_commit = tip
    run.base_tree = run.tree_hash = repository.tree_of(tip)
    run.claimable_at = timezone.now()
    with transaction.atomic():
        run.save()
        wake_workers()
    return run
