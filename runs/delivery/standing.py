"""Where a run starts from, and how far its delivery has come."""

from projects.git import Repository
from projects.github.models import Connection, connection_of
from projects.github.remote import Remote
from projects.refusals import Conflict
from runs.delivery.models import Delivery, PullRequest
from runs.engine.pin import pinned_workflow
from runs.models import Run


def starting_point(run: Run) -> tuple[str | None, Delivery | None]:
    """The commit that a new run starts from, and its unsaved ``Delivery`` if that is GitHub's."""
    project, branch = run.project, run.project.default_branch
    connection = connection_of(project)
    if connection is None or not _wants_pull_request(connection, run):
        return Repository(project.path).tip(branch), None
    tip = Remote(connection).fetch(branch)
    if tip is None:
        raise Conflict(
            "branch_not_on_github",
            f"{connection.repository} has no branch {branch} to start from. "
            "Push it, or choose another branch in the project's settings.",
        )
    return tip, Delivery(
        run=run, repository=connection.repository, repository_id=connection.repository_id
    )


def _wants_pull_request(connection: Connection, run: Run) -> bool:
    drawn = {node.type for node in pinned_workflow(run).nodes} if run.is_pinned else set()
    draws_no_other_way = "open_pull_request" in drawn and "merge" not in drawn
    return draws_no_other_way or connection.delivery == Connection.Delivery.PULL_REQUEST


def delivery_of(run: Run) -> Delivery | None:
    return Delivery.objects.filter(run=run).first()


def pull_request_of(run: Run) -> PullRequest | None:
    """The last one that the run opened or updated. It may hold an earlier tree."""
    return PullRequest.objects.of(run).opened().select_related("delivery").last()


def delivered(run: Run) -> PullRequest | None:
    """The pull request that holds the run's present tree."""
    last = pull_request_of(run)
    return last if last and last.tree_hash == run.tree_hash and not failure_of(run) else None


def failure_of(run: Run) -> str:
    """Why the run's present tree has no pull request, if one was tried."""
    failed = Delivery.objects.filter(run=run, failed_tree=run.tree_hash).first()
    return failed.failure if failed else ""


def may_push_unreviewed(run: Run) -> bool:
    """An owner can leave the review to GitHub, but that overrules nobody who has said no."""
    is_allowed = Connection.objects.filter(project=run.project_id, push_unreviewed=True).exists()
    return is_allowed and not run.proofs.filter(kind="approval", tree_hash=run.tree_hash).exists()
