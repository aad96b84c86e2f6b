"""Whether a run delivers by pull request, and how far that has come."""

from itertools import takewhile

from django.db.models import Q
from django.utils import timezone

from projects.refusals import Conflict, Unprocessable
from projects.repository.forge.interface import Pull
from projects.repository.forge.models import Connection, connection_of
from projects.repository.forge.names import pull_request_in
from runs.engine.pin import pinned_workflow
from runs.landing.delivery.models import (
    Delivery,
    PullRequest,
    PullRequestQuerySet,
    Round,
    TrackedPullRequest,
)
from runs.models import Run
from workflows.language import Node, Workflow


def settle_delivery(run: Run) -> None:
    """Decide, once, whether a new run starts from the forge and goes back as a pull request."""
    connection = connection_of(run.project)
    if connection is None or delivery_of(run):
        return
    if run.retried_from and (again := round_of(run.retried_from)):
        deliver_round(run, again)
    elif _wants_pull_request(connection, run):
        delivery = Delivery(run=run, repository=connection.repository, **connection.repository_key)
        goes_on = run.follows and run.follows.has_unlanded_changes and not run.forked_from_id
        earlier = delivery_of(run.follows) if run.follows and goes_on else None
        if earlier and earlier.is_reached_by(connection):
            for name in ("tracked", "held_tree", "pending_merge"):
                setattr(delivery, name, getattr(earlier, name))
        delivery.save(force_insert=True)


def deliver_round(run: Run, round_: Round) -> None:
    """Whichever way the project delivers by now, a round goes to its pull request."""
    tracked = round_.tracked
    place = {"repository": tracked.repository, **tracked.repository_key}
    Delivery.objects.create(
        run_id=run.pk, tracked=tracked, round=round_, held_tree=run.tree_hash, **place
    )


def starts_from_forge(run: Run) -> bool:
    connection = connection_of(run.project)
    return connection is not None and _wants_pull_request(connection, run)


def _wants_pull_request(connection: Connection, run: Run) -> bool:
    drawn = {node.type for node in pinned_workflow(run).nodes} if run.is_pinned else set()
    draws_no_other_way = "open_pull_request" in drawn and "merge" not in drawn
    return draws_no_other_way or connection.opens_pull_requests


def delivery_of(run: Run) -> Delivery | None:
    return Delivery.objects.filter(run=run).first()


def round_of(run: Run) -> Round | None:
    return Round.objects.filter(deliveries=run.pk).first() if run.follows_id else None


def with_runs_it_reworks(run: Run) -> list[Run]:
    """A round begins in the middle of its workflow, so its authors are those of earlier runs."""
    return [run, *run.earlier_runs()] if round_of(run) else [run]


def pull_request_of(run: Run) -> PullRequest | None:
    """The last one that the run opened or updated. It may hold an earlier tree."""
    return PullRequest.objects.of(run).opened().select_related("delivery").last()


def pull_requests_behind(run: Run) -> PullRequestQuerySet:
    """A follow-up that took over a run's files takes over its pull request too. A fork does not."""
    runs = []
    for each in (run, *takewhile(lambda other: other.has_unlanded_changes, run.earlier_runs())):
        runs.append(each.pk)
        if each.forked_from_id:
            break
    return PullRequest.objects.filter(delivery__in=runs)


def push_to_go_on_from(run: Run, node: Node) -> PullRequest | None:
    """The last push to the pull request that this step adds to, if that is still open.

    A step that names its branches has a pull request of its own. Any other has the run's.
    """
    behind = pull_requests_behind(run).opened()
    if round_ := round_of(run):
        return round_.tracked.pushes().last()
    if node.base or node.head:
        same = Q(node_id=node.id) | Q(head=node.head, base=node.base or run.target_branch)
        opening = behind.filter(same, added_to="").last()
        return behind.filter(number=opening.number).last() if opening else None
    return behind.last()


def pushed_before(run: Run) -> PullRequest | None:
    """The push after which the work of the run's next commit, or else of its last, began."""
    tracked = TrackedPullRequest.objects.filter(deliveries=run.pk).exclude(state="closed").first()
    if tracked is None:
        return None
    pushes = pull_requests_behind(run).filter(number=tracked.number)
    return pushes.exclude(delivery=run.pk, tree_hash=run.tree_hash).last()


def delivered(run: Run) -> PullRequest | None:
    """The pull request that holds the run's present tree."""
    last = pull_request_of(run)
    return last if last and last.tree_hash == run.tree_hash and not failure_of(run) else None


def adds_nothing_to(run: Run) -> TrackedPullRequest | None:
    """The pull request that a follow-up goes on with, if that has all of its files already."""
    if not run.follows_id:
        return None
    idle = Delivery.objects.filter(
        run=run, held_tree=run.tree_hash, pending_merge="", pull_requests=None
    )
    return TrackedPullRequest.objects.filter(deliveries__in=idle).first()


def confirm(record: PullRequest, pull: Pull) -> None:
    """The forge has the commit in that pull request, which is followed from now on."""
    delivery = record.delivery
    record.number, record.url, record.is_draft = pull.number, pull.url, pull.is_draft
    record.save()
    now = timezone.now()
    facts: dict[str, object] = {
        "repository": delivery.repository,
        "url": pull.url,
        "base": pull.base,
    }
    facts |= {"head": record.head, "is_draft": pull.is_draft}
    delivery.tracked, _ = TrackedPullRequest.objects.update_or_create(
        project_id=delivery.run.project_id,
        server=delivery.server,
        repository_id=delivery.repository_id,
        number=pull.number,
        defaults={**facts, "starts_rounds": True, "changed_at": now, "due_at": now},
    )
    delivery.held_tree = record.tree_hash
    delivery.failed_tree = delivery.failure = delivery.pending_merge = ""
    delivery.save()


def unconfirmed(run: Run) -> PullRequest | None:
    """The commit that the run's open step may have pushed."""
    if not run.steps.filter(kind="open-pull-request", ended_at=None).exists():
        return None
    last = PullRequest.objects.of(run).select_related("delivery").last()
    return last if last and last.number is None else None


def failure_of(run: Run) -> str:
    """Why the run's present tree has no pull request, if one was tried."""
    failed = Delivery.objects.filter(run=run, failed_tree=run.tree_hash).first()
    return failed.failure if failed else ""


def may_push_unreviewed(run: Run) -> bool:
    """An owner can leave the review to the forge, but that overrules nobody who has said no."""
    is_allowed = Connection.objects.filter(project=run.project_id, push_unreviewed=True).exists()
    return is_allowed and not run.proofs.filter(kind="approval", tree_hash=run.tree_hash).exists()


def delivered_earlier(run: Run) -> str:
    """What had left a run that then did not succeed, as a sentence."""
    if run.landed_commit:
        return f"Before that, {run.landed_commit[:8]} was merged into {run.target_branch}."
    if pull_request := pull_request_of(run):
        return f"Before that, the pull request {pull_request} was opened."
    return ""


def number_to_review(run: Run) -> int:
    """The pull request that the task names. A follow-up stays on it, unless it gives an address."""
    connection = connection_of(run.project)
    if connection is None:
        message = "Connect the project to GitHub or Gitea before you review a pull request."
        raise Conflict("github_not_connected", message)
    for each in (run, *run.earlier_runs()):
        if number := pull_request_in(each.task, connection, by_number=not each.follows_id):
            return number
    message = f"Give the address of a pull request of {connection} in the task."
    raise Unprocessable("pull_request_required", message, field="task")


def reviews_pull_request(workflow: Workflow) -> bool:
    return any(node.type == "review_pull_request" for node in workflow.nodes)
