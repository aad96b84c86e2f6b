"""What a worker does for a run that stays with a person: lay out its files, or bring answers."""

from projects.refusals import Refusal
from runs.checks.commands.environment import check_out
from runs.checks.reviews.edits import commit_of
from runs.engine import transitions
from runs.engine.context import StepContext
from runs.engine.exits import Cancelled
from runs.engine.hand_edits import warn
from runs.engine.waits.attention import due_at
from runs.models import PendingRequest


def attend(context: StepContext) -> None:
    """Ends with the lease released."""
    run, lease = context.run, context.lease
    if was_taken_over := bool(run.taken_over_at):
        _lay_out_files(context)
    else:
        # The model client takes seconds to load. Only workers need it.
        from runs.agents.comments import answer_comments

        with context.resources:
            answer_comments(context)
    with lease.fenced(recoveries=0):
        run.refresh_from_db()
        if run.cancel_requested_at:
            raise Cancelled
        request = run.pending_request()
        if run.taken_over_at:  # A child may have been started as the run was being taken over.
            late = run.children.unfinished().filter(taken_over_at=None)
            late.update(taken_over_at=run.taken_over_at, taken_over_by=run.taken_over_by)
        if run.taken_over_at and not was_taken_over:
            lease.release(due_at(run, None))
        elif run.taken_over_at and request is None:
            transitions.park(run, _taken_over(context))
        else:
            lease.release(due_at(run, request))


def _lay_out_files(context: StepContext) -> None:
    """From here on, what changes in the worktree is the person's."""
    run = context.run
    try:
        if not run.pending_request():
            context.hand_edits.notice()
        if not context.bench.worktree.is_intact:
            with context.lease.unbroken():  # A step that has had no files has lost none.
                check_out(context if run.is_set_up else context.within("taken-over"))
            context.emit("run.checked_out")
        _write_review_edits(context)
        context.hand_edits.watch()
    except (Refusal, OSError) as error:
        with context.lease.fenced():
            warn(run, f"The worktree could not be made ready. {error}")


def _write_review_edits(context: StepContext) -> None:
    """The person goes on from these. Beside edits in the worktree, they join only at the end."""
    edits = context.step.file_edits.all()
    if edits and not context.hand_edits.notice():
        context.bench.worktree.restore(commit_of(context.bench.repository, context.run, edits))
        context.hand_edits.notice()
        with context.lease.fenced():
            edits.delete()


def _taken_over(context: StepContext) -> PendingRequest:
    return PendingRequest(
        run=context.run,
        step=context.step,
        key=f"taken-over:{context.step.requests.count()}",
        kind=PendingRequest.Kind.TAKEN_OVER,
        message=f"{context.run.taken_over_by or 'Someone'} has taken the run over.",
    )
