from dataclasses import asdict, replace
from functools import partial

from projects.base.connections import release_connection
from projects.refusals import Conflict, Refusal
from projects.repository.forge.connecting import forge_of
from projects.repository.forge.models import Connection, connection_of
from projects.repository.forge.remote import WorkflowsRefused
from projects.repository.git import SigningFailed
from runs.checks.cautions.finding import find_cautions
from runs.engine.context import Result, StepContext
from runs.engine.events import scrub
from runs.engine.pull_requests import (
    adds_nothing_to,
    confirm,
    delivered,
    delivery_of,
    push_to_go_on_from,
)
from runs.landing.delivery.models import Delivery, PullRequest
from runs.models import PendingRequest, Step
from runs.steps.merge import held_back
from runs.steps.pull_request import commits
from runs.steps.pull_request.proposal import Proposal, propose, require_safe_branches
from runs.steps.pull_request.publishing import publish, pull_request_holding
from runs.steps.pull_request.reaching import reaching_forge


def perform(context: StepContext) -> Result:
    """Push the approved tree as one commit, and open its pull request or add to that."""
    run, delivery = context.run, delivery_of(context.run)
    if delivery is None:
        is_connected = connection_of(context.project) is not None
        why = "this run merges" if is_connected else "the project is not connected to a forge"
        return _not_applicable(f"No pull request was opened: {why}.")
    if not run.has_changes:
        return _not_applicable("No pull request was opened: no file was changed.")
    if tracked := adds_nothing_to(run):
        return held_back(context, look=True) or _not_applicable(f"{tracked} has all of this.")
    proposal = Proposal(
        **context.journal.once(
            "proposal", lambda: asdict(propose(run, context.node, find_cautions(context)))
        )
    )
    earlier, done = push_to_go_on_from(run, context.node), delivered(run)
    if done and (done == earlier or (done.base, done.head) == (proposal.base, proposal.head)):
        return _not_applicable(f"{done} already holds this change.")
    if held := held_back(context, look=True):
        return held
    try:
        with reaching_forge(context, delivery) as connection:
            return _deliver(context, connection, delivery, proposal, earlier)
    except commits.HeadConflicts as conflict:
        return conflict.send_back(context, delivery)
    except SigningFailed as failure:
        key = f"signing:{context.step.requests.count()}"
        context.park(key, PendingRequest.Kind.LANDING_BLOCKED, failure.message)
    except Refusal as refusal:
        return _fail(context, delivery, refusal)


def _deliver(
    context: StepContext,
    connection: Connection,
    delivery: Delivery,
    proposal: Proposal,
    earlier: PullRequest | None,
) -> Result:
    run, forge = context.run, forge_of(connection)
    context.lease.raise_if_stopped()
    release_connection()
    forge.refresh()
    record = commits.intended(context, delivery)
    before = forge.pull(earlier.number) if earlier and earlier.number else None
    going_on = merged = None
    if (
        earlier
        and before
        and (before.state == "open" or (record and record.commit == before.head_commit))
    ):
        going_on, known = earlier, [before]
        proposal = replace(proposal, base=before.base, head=earlier.head)
    elif delivery.round:
        raise Conflict("pull_request_closed", f"{delivery.tracked} is no longer open.")
    elif before and before.state == "merged":
        merged, proposal = earlier, propose(run, context.node, find_cautions(context), earlier)
    require_safe_branches(run, connection, proposal)
    if not going_on:
        known = forge.pulls_between(proposal.base, proposal.head)
    if not (record and pull_request_holding(known, record)):
        record = commits.intend(context, connection, delivery, proposal, going_on, merged)
    context.lease.raise_if_stopped()
    # People may have edited the texts of a pull request that is being added to.
    send = partial(publish, forge, known, record, proposal, reword=not record.added_to)
    try:
        pull = send()
    except WorkflowsRefused:
        if not commits.move_onto_base(context, connection, record):
            raise
        pull = send()

    context.on_close.append(partial(confirm, record, pull))
    context.announce("pull_request.opened", number=pull.number, url=pull.url, head=record.head)
    return Result(output=f"{connection}#{pull.number} holds the change as {record.commit[:8]}.")


def _fail(context: StepContext, delivery: Delivery, refusal: Refusal) -> Result:
    """The run goes on. Its ending reads the failure from the delivery."""
    delivery.failed_tree, delivery.failure = context.run.tree_hash, scrub(refusal.message)
    context.on_close.append(delivery.save)
    context.announce("pull_request.failed", error=refusal.code, message=refusal.message)
    return Result(output=refusal.message, status=Step.Status.FAILED)


def _not_applicable(why: str) -> Result:
    return Result(output=why, status=Step.Status.SKIPPED)
