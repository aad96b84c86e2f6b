from functools import partial

from projects.base.connections import release_connection
from projects.llm.prompts import render_prompt
from projects.repository.forge.connecting import forge_of
from projects.repository.forge.models import Connection
from projects.repository.forge.remote import Remote
from runs.checks.reviews.models import Comment
from runs.engine.context import Result, StepContext
from runs.engine.exits import StepFailed
from runs.landing.conflicts import describe
from runs.landing.delivery.models import Delivery, Feedback, Round, TrackedPullRequest
from runs.models import Step
from runs.steps.pull_request import head
from runs.steps.pull_request.reaching import reaching_forge
from runs.workspace.uncommitted import put_onto

OWN_FILES = Result(output="A follow-up goes on from its run's files.", status=Step.Status.SKIPPED)


def perform(context: StepContext) -> Result:
    """Put a run that delivers by pull request on top of its branch as the forge has it now.

    This is a step, and no part of launching, because launches run inside transactions.
    """
    run, delivery = context.run, Delivery.objects.get(run=context.run)
    tracked = delivery.tracked
    if tracked is None and run.follows_id and run.has_unlanded_changes:
        return OWN_FILES
    with reaching_forge(context, delivery) as connection:
        release_connection()
        if tracked:
            return _go_on(context, connection, delivery, tracked)
        return _begin(context, connection)


def _begin(context: StepContext, connection: Connection) -> Result:
    run, branch = context.run, context.run.target_branch
    tip = Remote(connection).fetch(branch)
    if tip is None:
        raise StepFailed(
            "branch_not_on_github",
            f"{connection} has no branch {branch} to start from. "
            "Push it, or start a run from another branch.",
        )
    run.base_commit = run.head_commit = tip
    run.base_tree = run.tree_hash = context.bench.repository.tree_of(tip)
    if work := run.uncommitted_work:
        run.head_commit, run.tree_hash = put_onto(context.bench.repository, work, tip)
    return Result(output=f"The run starts from {branch} of {connection}, at {tip[:8]}.")


def _go_on(
    context: StepContext, connection: Connection, delivery: Delivery, tracked: TrackedPullRequest
) -> Result:
    run, repository, remote = context.run, context.bench.repository, Remote(connection)
    pull = forge_of(connection).pull(tracked.number)
    tip = remote.fetch(tracked.head) if pull.state == "open" else None
    if tip is None:
        if delivery.round:
            raise StepFailed("pull_request_closed", f"{tracked} is no longer open.")
        if pull.state != "merged":  # The whole change is proposed anew.
            delivery.tracked, delivery.held_tree, delivery.pending_merge = None, "", ""
            context.on_close.append(delivery.save)
        return OWN_FILES
    base_tip = remote.fetch(pull.base)
    # A round takes the pull request as it is, without work that was declined or has failed.
    held = run.tree_hash if delivery.round else delivery.held_tree
    footing = head.on_head(repository, run, held, tip, base_tip)
    if delivery.round:
        return _take_feedback(context, delivery, delivery.round, footing, base_tip)
    head.stand_on(context, delivery, tip, footing)
    said = f"The run goes on from {tracked}, at {tip[:8]}."
    if footing.merged.conflicts:
        said += f" {head.about_their_commits(run, footing.merged)}"
    return Result(output=said)


def _take_feedback(
    context: StepContext,
    delivery: Delivery,
    round_: Round,
    footing: head.Footing,
    base_tip: str | None,
) -> Result:
    """The step's output is what the author is sent back with."""
    run, repository, tip = context.run, context.bench.repository, footing.commit
    if run.follows:  # The steps that filled it in are not taken again.
        run.context = run.follows.context
    feedback = list(round_.feedback.all())
    to_answer = [each for each in feedback if each.kind != Feedback.Kind.CONFLICT]
    conflict = ""
    if base_tip and feedback != to_answer:
        merged = head.merged_with_base(repository, tip, base_tip)
        commit = repository.commit_tree(merged.tree, [tip, base_tip], "Merge")
        footing, delivery.pending_merge = head.Footing(base_tip, commit, merged), base_tip
        conflict = f"{round_.tracked.base} has moved on, and has been merged into your files."
        if merged.conflicts:
            sides = "the pull request", round_.tracked.base
            conflict += f" {describe(run, merged.conflicts, merged.account, *sides)}"
    head.stand_on(context, delivery, tip, footing)
    comments = [_comment(context, n, each, tip) for n, each in enumerate(to_answer, start=1)]
    context.on_close.append(partial(Comment.objects.bulk_create, comments))
    facts = {"project": run.project, "comments": comments, "conflict": conflict, "tip": tip}
    return Result(output=render_prompt("pull_request/feedback", **facts).strip())


def _comment(context: StepContext, number: int, feedback: Feedback, tip: str) -> Comment:
    is_known = feedback.commit and context.bench.repository.has_commit(feedback.commit)
    revision = feedback.commit if is_known else tip
    return Comment(
        run=context.run,
        step=context.step,
        number=number,
        kind=Comment.Kind.CHANGE,
        feedback=feedback,
        revision=context.run.base_commit if feedback.side == Comment.Side.OLD else revision,
        **{name: getattr(feedback, name) for name in ("text", "path", "line", "side")},
    )
