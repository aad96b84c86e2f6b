from dataclasses import asdict
from functools import partial

from projects.base.connections import release_connection
from projects.refusals import Conflict, Refusal
from projects.repository.git import SigningFailed
from projects.repository.github.client import Client
from projects.repository.github.credentials import client_for
from projects.repository.github.models import Connection, connection_of
from projects.repository.github.remote import Remote, WorkflowsRefused
from projects.repository.github.verifying import read_repository
from runs.agents.remembering.description import commit_message
from runs.checks.cautions.finding import find_cautions
from runs.engine.context import Result, StepContext
from runs.engine.events import scrub
from runs.engine.hand_edits import warn
from runs.engine.pull_requests import delivered, delivery_of
from runs.engine.routing.required_gates import owed_before_pushing
from runs.landing.delivery.models import Delivery, PullRequest
from runs.landing.new_filters import missed_filters
from runs.models import PendingRequest, Step
from runs.steps.merge import held_back
from runs.steps.pull_request.proposal import (
    Proposal,
    propose,
    pull_requests_behind,
    require_safe_branches,
)
from runs.steps.pull_request.publishing import publish, pull_requests_for
from runs.steps.pull_request.reaching import reaching_github
from runs.wording import named_paths
from runs.workspace.git.merging import carry_change


def perform(context: StepContext) -> Result:
    """Push the approved tree as one commit, and open or reuse its pull request."""
    run, delivery = context.run, delivery_of(context.run)
    if delivery is None:
        is_connected = connection_of(context.project) is not None
        why = "this run merges" if is_connected else "the project is not connected to GitHub"
        return _not_applicable(f"No pull request was opened: {why}.")
    if not run.has_changes:
        return _not_applicable("No pull request was opened: no file was changed.")
    proposal = Proposal(
        **context.journal.once(
            "proposal", lambda: asdict(propose(run, context.node, find_cautions(context)))
        )
    )
    if (done := delivered(run)) and (done.base, done.head) == (proposal.base, proposal.head):
        return _not_applicable(f"{done} already holds this change.")
    if held := held_back(context, look=True):
        return held
    try:
        with reaching_github(context, delivery) as connection:
            return _deliver(context, connection, delivery, proposal)
    except SigningFailed as failure:
        key = f"signing:{context.step.requests.count()}"
        context.park(key, PendingRequest.Kind.LANDING_BLOCKED, failure.message)
    except Refusal as refusal:
        return _fail(context, delivery, refusal)


def _deliver(
    context: StepContext, connection: Connection, delivery: Delivery, proposal: Proposal
) -> Result:
    client = client_for(connection)
    release_connection()
    read_repository(client, connection)
    require_safe_branches(context.run, connection, proposal)
    if merged := _merged_earlier(context, client, connection, proposal):
        proposal = propose(context.run, context.node, find_cautions(context), merged)
    record = _intend(context, connection, delivery, proposal, merged)
    context.lease.raise_if_stopped()
    # Landing's own step has no texts, and must not replace those of a drawn one.
    send = partial(publish, client, connection, record, proposal, reword=not _is_follow_up(context))
    try:
        pull = send()
    except WorkflowsRefused:
        if merged or not _move_onto_base(context, connection, record):
            raise
        pull = send()

    record.take_number(pull)
    delivery.failed_tree = delivery.failure = ""
    context.on_close += [record.save, delivery.save]
    context.announce("pull_request.opened", number=record.number, url=record.url, head=record.head)
    return Result(output=f"{record} holds the change as {record.commit[:8]}.")


def _merged_earlier(
    context: StepContext, client: Client, connection: Connection, proposal: Proposal
) -> PullRequest | None:
    """The last push of an earlier part of this work, if that has been merged on GitHub."""
    earlier = pull_requests_behind(context.run).opened()
    earlier = earlier.filter(base=proposal.base, head=proposal.head)
    if (latest := earlier.last()) is None:
        return None

    def merged_numbers() -> list[int]:
        pulls = pull_requests_for(client, connection, latest)
        return [pull["number"] for pull in pulls if pull.get("merged_at")]

    return earlier.filter(number__in=context.journal.once("merged", merged_numbers)).last()


def _intend(
    context: StepContext,
    connection: Connection,
    delivery: Delivery,
    proposal: Proposal,
    merged: PullRequest | None,
) -> PullRequest:
    """Record the commit before GitHub hears of it, so that a resumed step knows it as its own."""
    run = context.run
    if "intent" not in context.journal:
        context.lease.raise_if_stopped()
        if owed := owed_before_pushing(run):  # The policy may have changed while the run waited.
            raise Conflict("gate_not_passed", f"This change has not passed {owed.label}.")
        _require_filters(context, connection, proposal)
        commit = _commit(context, connection, merged)
        with context.lease.fenced():
            record = delivery.pull_requests.create(
                base=proposal.base, head=proposal.head, commit=commit, tree_hash=run.tree_hash
            )
            context.journal.save("intent", record.pk)
    return delivery.pull_requests.get(pk=context.journal["intent"])


def _commit(context: StepContext, connection: Connection, merged: PullRequest | None) -> str:
    """What was merged is not proposed again: it may have been changed or undone since."""
    run, repository = context.run, context.bench.repository
    if merged and merged.tree_hash == run.tree_hash:
        return merged.commit
    tree, parent = run.tree_hash, run.base_commit
    if merged and (tip := Remote(connection).fetch(merged.base)):
        rest = carry_change(repository, merged.tree_hash, run.head_commit, onto=tip)
        if rest.conflicts:
            raise Conflict(
                "change_conflicts",
                f"{merged} has been merged, and the work since then conflicts with {merged.base} "
                f"in {named_paths(rest.conflicts)}. Start a new run.",
            )
        tree, parent = rest.tree, tip
    return repository.commit_to_publish(tree, [parent], commit_message(run, merged))


def _move_onto_base(context: StepContext, connection: Connection, record: PullRequest) -> bool:
    """Make the same change on the base's last commit, unless it is the change that is refused.

    To GitHub, a branch whose workflow files are older than the base's has edited them.
    """
    run, repository = context.run, context.bench.repository
    tip = Remote(connection).fetch(record.base)
    edited = repository.git.text(
        "diff-tree", "-r", run.base_commit, run.head_commit, "--", ".github/workflows"
    )
    if edited or tip is None or not repository.is_ancestor(run.base_commit, tip):
        return False
    moved = carry_change(repository, run.base_commit, run.head_commit, onto=tip)
    if moved.conflicts:
        raise Conflict(
            "github_refused",
            f"The workflow files of {record.base} have changed, so GitHub takes this change only "
            f"on top of them, where it conflicts in {named_paths(moved.conflicts)}. Connect with "
            "a token that has the Workflows permission and retry, or start a new run.",
        )
    record.commit = repository.commit_to_publish(moved.tree, [tip], commit_message(run))
    with context.lease.fenced():
        record.save(update_fields=["commit"])
        warn(run, f"{record.base} has newer workflow files, so the change is pushed on {tip[:8]}.")
    return True


def _require_filters(context: StepContext, connection: Connection, proposal: Proposal) -> None:
    """A pull request stands on the run's base, which lacks the rules that were committed since."""
    run, repository = context.run, context.bench.repository
    base, head = run.base_commit, run.head_commit
    for tip in {Remote(connection).fetch(proposal.base), repository.tip(run.target_branch)}:
        if tip is None or repository.is_ancestor(tip, base):
            continue
        if missed := missed_filters(repository, base, head, saved_in=head, rules=tip):
            raise Conflict(
                "file_cannot_land",
                f"The commit {tip[:8]} asks for a git filter that this run did not apply to "
                f"{named_paths([*missed])}, so nothing was pushed. Start a new run from it.",
            )


def _is_follow_up(context: StepContext) -> bool:
    return not context.step.is_drawn and PullRequest.objects.of(context.run).opened().exists()


def _fail(context: StepContext, delivery: Delivery, refusal: Refusal) -> Result:
    """The run goes on. Its ending reads the failure from the delivery."""
    delivery.failed_tree, delivery.failure = context.run.tree_hash, scrub(refusal.message)
    context.on_close.append(delivery.save)
    context.announce("pull_request.failed", error=refusal.code, message=refusal.message)
    return Result(output=refusal.message, status=Step.Status.FAILED)


def _not_applicable(why: str) -> Result:
    return Result(output=why, status=Step.Status.SKIPPED)
