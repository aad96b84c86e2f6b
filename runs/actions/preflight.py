"""What a run needs of its project and its repository before it may start."""

from projects.actions import branches_of
from projects.base.yaml.problems import suggestion
from projects.models import Project
from projects.refusals import Conflict, Unprocessable
from projects.repository.forge.tokens import connection_with
from projects.repository.git import WORK_BRANCH_PREFIX, Repository
from projects.repository.origins import remote_branches
from runs.engine.pin import pinned_workflow
from runs.engine.pull_requests import number_to_review, reviews_pull_request, starts_from_forge
from runs.landing.branch import holds
from runs.models import Run
from workflows.library.entries import require_active
from workflows.skills.library import require_skills


def require_runnable(run: Run) -> None:
    workflow = pinned_workflow(run)
    require_active(run.project, workflow)
    require_skills(run.project, workflow)
    if reviews_pull_request(workflow):
        number_to_review(run)
    if workflow.credential:
        connection_with(run.project, workflow.credential)


def named_base(run: Run, repository: Repository) -> tuple[str, str | None]:
    """The branch that the run is for, and the commit that it starts on until it has fetched."""
    usual = run.project.default_branch
    drawn = pinned_workflow(run).base_branch if run.is_pinned else ""
    branch = run.target_branch or drawn or usual
    if drawn not in ("", branch):
        message = f"{run.workflow_name} starts from {drawn}. Choose that, or another workflow."
        raise Unprocessable("branch_set_by_workflow", message, field="branch")
    if branch not in (drawn, usual):
        _require_landable(repository, branch)
    tip = repository.tip(branch)
    if tip or branch == usual:
        return branch, tip
    if starts_from_forge(run):
        return branch, repository.tip(usual)
    if tip := _take_from_origin(run.project, repository, branch):
        return branch, tip
    if drawn:
        raise Conflict(
            "base_branch_not_found",
            f"{run.workflow_name} starts from {branch}, and the repository has no such branch. "
            "Create it, or change the workflow's base_branch.",
        )
    earlier = run.retried_from or run.follows or (run.forked_from.run if run.forked_from else None)
    if earlier and holds(repository, usual, earlier.landed_commit or earlier.base_commit):
        return usual, repository.tip(usual)  # The branch was renamed, or merged and deleted.
    hint = suggestion(branch, branches_of(run.project), "Create it, or start from another.")
    message = f"The repository has no branch {branch}. {hint}"
    raise Unprocessable("unknown_branch", message, field="branch")


def _require_landable(repository: Repository, branch: str) -> None:
    if not repository.is_branch_name(branch):
        message = f'"{branch[:100]}" is not the name of a branch.'
    elif f"{branch.lower()}/".startswith(WORK_BRANCH_PREFIX):
        message = f"{branch} is a run's own branch. Follow that run up, or fork it."
    else:
        return
    raise Unprocessable("invalid_branch", message, field="branch")


def _take_from_origin(project: Project, repository: Repository, branch: str) -> str | None:
    """Nobody tends a clone's checkout, so it has the others as its origin's branches only."""
    if project.origin == Project.Origin.CLONED and branch in remote_branches(repository):
        with repository.lock():
            if not repository.tip(branch):
                repository.git.run("branch", "--", branch, f"refs/remotes/origin/{branch}")
    return repository.tip(branch)


def require_folder(project: Project, repository: Repository, branch: str, tip: str) -> None:
    """On another branch than the project's own, its folder may not have been made yet."""
    is_elsewhere = project.folder and branch != project.default_branch
    if is_elsewhere and not repository.git.ls_tree(tip, "--", project.folder):
        message = f"The branch {branch} has no folder {project.folder}."
        raise Conflict("folder_missing", message, field="branch")


def require_free_branch_name(run: Run, repository: Repository) -> None:
    """Git cannot have both a branch and a folder of branches under one name."""
    folder = run.worktree_branch.partition("/")[0]
    if repository.tip(folder):
        raise Conflict(
            "branch_in_the_way",
            f"Runs work on branches under {folder}/, which git cannot make while a branch is named "
            f"{folder}. Rename it: git branch --move {folder} NEW_NAME",
        )
