"""What a pinned workflow needs of its project before a run of it may start."""

from projects.refusals import Conflict
from projects.repository.git import Repository
from projects.repository.github.tokens import connection_with
from runs.engine.pin import pinned_workflow
from runs.engine.pull_requests import starts_from_github
from runs.models import Run
from workflows.library.entries import require_active
from workflows.skills.library import require_skills


def require_runnable(run: Run) -> None:
    workflow = pinned_workflow(run)
    require_active(run.project, workflow)
    require_skills(run.project, workflow)
    if workflow.credential:
        connection_with(run.project, workflow.credential)


def named_base(run: Run, repository: Repository) -> tuple[str, str | None]:
    """The branch that the run is for, and the commit that it starts on until it has fetched."""
    usual = run.project.default_branch
    branch = (pinned_workflow(run).base_branch if run.is_pinned else "") or usual
    tip = repository.tip(branch)
    if tip or branch == usual:
        return branch, tip
    if starts_from_github(run):
        return branch, repository.tip(usual)
    raise Conflict(
        "base_branch_not_found",
        f"{run.workflow_name} starts from {branch}, and the repository has no such branch. "
        "Create it, or change the workflow's base_branch.",
    )


def require_free_branch_name(run: Run, repository: Repository) -> None:
    """Git cannot have both a branch and a folder of branches under one name."""
    folder = run.worktree_branch.partition("/")[0]
    if repository.tip(folder):
        raise Conflict(
            "branch_in_the_way",
            f"Runs work on branches under {folder}/, which git cannot make while a branch is named "
            f"{folder}. Rename it: git branch --move {folder} NEW_NAME",
        )
