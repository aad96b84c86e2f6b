"""The one interpreter: run the current step, close it, open the next."""

import logging
from contextlib import suppress

from django.db import OperationalError

from projects.base.locks import StillHeld
from projects.base.secrets.stored import remembering_secrets
from projects.refusals import Refusal
from runs.engine import clock, transitions
from runs.engine.archiving import archive_declined
from runs.engine.cancelling import cancel_children, cancelled
from runs.engine.context import Result, StepContext
from runs.engine.events import emit, emitting_together
from runs.engine.exits import (
    Cancelled,
    LeaseLost,
    OutOfTurns,
    Parked,
    Retiring,
    StepFailed,
    WorktreeLost,
)
from runs.engine.hand_edits import edits_of, forget_edits
from runs.engine.interrupted_landings import landed_unrecorded
from runs.engine.lease import Lease
from runs.engine.routing.moves import Ending, Move, Trail, first_move, merged_ending, node_of
from runs.engine.routing.reviewers import MODEL_GATES
from runs.engine.routing.side_by_side import moves_beside, route_together
from runs.engine.waits import merge_queue
from runs.engine.waits.attention import stays_open
from runs.engine.waits.budget_waits import free_budget_waits
from runs.engine.waits.disk_space import needing_disk_space
from runs.models import PendingRequest, Proof, Run, Step
from runs.steps.pull_request.interrupted import record_interrupted_delivery
from runs.worker.attending import attend
from runs.worker.cleanup import clean_up
from runs.workspace.file_lock import hold_files
from workflows.language import Meaning, meaning

logger = logging.getLogger(__name__)

MAX_RECOVERIES = 5

# Someone who is halfway through editing the settings file should not lose the runs in flight.
_MENDABLE = ("settings_invalid", "settings_unconfirmed")

_HELD = "A stopped process, such as a suspended terminal, holds this run. Resume it or end it."

_SET_BY_STEPS = [
    "base_commit",
    "base_tree",
    "head_commit",
    "tree_hash",
    "landed_commit",
    "landed_tree",
    "summary",
    "context",
]


def drive(lease: Lease) -> None:
    """Take a claimed run as far as it can go without waiting."""
    with suppress(LeaseLost), remembering_secrets():
        try:
            with hold_files(lease.run_id):
                if not merge_queue.waits_on(lease) and (ending := _attempt(lease)):
                    _finish(lease, ending)
        except StillHeld:
            _stand_aside(lease)


def _stand_aside(lease: Lease) -> None:
    """A suspended terminal may keep the files for days. Meanwhile the run holds nobody up."""
    with lease.fenced():
        lease.row.update(queue_place=None, status_message=_HELD)
        lease.release(merge_queue.next_look())


def _finish(lease: Lease, ending: Ending) -> None:
    with lease.fenced():
        # Read afresh: what an unfinished step left on the instance does not count.
        run = lease.row.select_related("project").get()
        if cancel_children(run) and run.cancel_requested_at:
            lease.release(None)
            return
    with suppress(Refusal):  # The repository may be gone.
        if commit := landed_unrecorded(run):
            run.landed_commit, run.landed_tree = commit, run.tree_hash
            ending = merged_ending(run)
    record_interrupted_delivery(lease, run)
    clean_up(run)
    if ending.status == Run.Status.DECLINED and not run.parent_id:
        archive_declined(run)
    with lease.fenced():
        run.save(update_fields=["head_commit", "tree_hash", "landed_commit", "landed_tree"])
        if ending.status == Run.Status.MERGED and (step := run.steps.filter(ended_at=None).first()):
            emit(run, "merge.completed", step, branch=run.target_branch, commit=run.landed_commit)
            transitions.close_step(run, step, Step.Status.COMPLETED, "merged", ending.message)
        transitions.end(run, ending)
    about = {"run_id": str(run.pk), "status": run.status, "reason": run.status_reason}
    logger.info("Run %s ended as %s", run.pk, run.status, extra=about)


def _attempt(lease: Lease) -> Ending | None:
    try:
        return _walk(lease)
    except Parked as parked:
        return _park(lease, parked.request)
    except Retiring:
        lease.release(clock.now())
        return None
    except Cancelled:
        return cancelled(Run.objects.get(pk=lease.run_id))
    except OutOfTurns as spent:
        return Ending(Run.Status.MAX_TURNS, spent.code, spent.message)
    except Refusal as refusal:
        return Ending(Run.Status.FAILED, refusal.code, refusal.message)
    except (LeaseLost, OperationalError):
        raise
    except Exception as error:
        logger.exception(
            "Run %s failed unexpectedly", lease.run_id, extra={"run_id": str(lease.run_id)}
        )
        message = f"Agentweaver itself failed ({error!r}). The server's log has the traceback."
        return Ending(Run.Status.FAILED, "internal_error", message)


def _walk(lease: Lease) -> Ending | None:
    with lease.fenced():
        run = lease.row.select_related("project").get()
        if run.recoveries > MAX_RECOVERIES:
            died = f"A worker died {run.recoveries} times on the same step."
            raise StepFailed("recovery_limit_reached", died)
        step = _take_up(lease, run)
    if run.cancel_requested_at:
        lease.stopped.set()
    elif run.taken_over_at and step.ended_at:
        lease.retiring.set()  # It stops at the next step, since only an open one can wait.
    elif run.taken_over_at or run.status == Run.Status.AWAITING_REVIEW:
        attend(StepContext(lease, run, node_of(run, step), step))
        return None
    trail, is_new = Trail(run), False
    while True:
        context = StepContext(lease, run, node_of(run, step), step, is_new=is_new)
        try:
            following = _take_step(context, trail)
        except Parked:
            _watch_files(context)
            raise
        if isinstance(following, Ending):
            return following
        step, is_new = following, not following.place  # One with a place has worked ahead.
        lease.raise_if_stopped()


def _watch_files(context: StepContext) -> None:
    context.bench.finish_opening = None  # The checkout has ended, and looking is no use of it.
    with suppress(Refusal, OSError):  # The run may be waiting for the disk or the repository.
        context.hand_edits.watch()


def _take_up(lease: Lease, run: Run) -> Step:
    """Find the run's position: its start, the end of a timed wait, or a dead worker's step."""
    if run.status_message == _HELD:
        run.status_message = ""
        run.save(update_fields=["status_message"])
    if lease.is_recovery:
        emit(run, "run.recovered", attempt=run.recoveries)
    if (request := run.pending_request()) and not stays_open(run, request):
        transitions.resume(run, request)
    step = run.steps.position()
    if step and step.is_carried_over and not run.started_at:
        transitions.begin(run)
    return step or transitions.start(run, first_move(run))


def _take_step(context: StepContext, trail: Trail) -> Step | Ending:
    # The model client takes seconds to load. Only workers need it.
    from runs.steps.performing import perform

    run, step = context.run, context.step
    if step.ended_at:  # It was carried over to a fork, or a worker died before it ended the run.
        with context.lease.fenced():
            return _follow(context, trail)
    try:
        with context.resources, needing_disk_space(context):
            result = perform(context)
        if not context.is_new:  # An earlier attempt may have kept files for this one.
            context.bench.remove_copies()
        changes = {name: getattr(run, name) for name in _SET_BY_STEPS}
        with context.lease.fenced(**changes), emitting_together(run):
            _record(context, result)
            return _follow(context, trail)
    except Refusal as refusal:
        if refusal.code not in _MENDABLE:
            raise
        key = f"settings:{step.requests.count()}"
        context.park(key, PendingRequest.Kind.SETTINGS_UNUSABLE, refusal.message)
    except WorktreeLost:
        with context.lease.fenced():
            lost = "The worktree vanished. It was rebuilt, and the step starts again."
            transitions.close_step(run, step, Step.Status.FAILED, output=lost)
            transitions.drop_steps_after(run, step)
            first = run.steps.opened_with(step)[0]  # No verdict that was given beside it is lost.
            again = Move(node_of(run, first), first.stands_before, first.feedback)
            following = _open(run, again, trail)
            following.by_hand = {"edits": edits_of(step)}
            following.save(update_fields=["by_hand"])
            return following


def _record(context: StepContext, result: Result) -> None:
    if context.proofs:
        Proof.objects.bulk_create(context.proofs)
    for write in context.on_close:
        write()
    forget_edits(context.step)
    transitions.close_step(context.run, context.step, result.status, result.verdict, result.output)


def _follow(context: StepContext, trail: Trail) -> Step | Ending:
    run, step = context.run, context.step
    if step.kind in MODEL_GATES and (beside := run.steps.open_after(step).first()):
        is_edited = beside.checkpoint["files"]["tree_hash"] != run.tree_hash
        if not is_edited and meaning(step.verdict) is not Meaning.STOP:
            return beside
        transitions.drop_steps_after(run, step)
    # A failure to route is returned, not raised, which would roll back the step's record.
    try:
        move = route_together(run, step, trail)
        return move if isinstance(move, Ending) else _open(run, move, trail)
    except Refusal as refusal:
        if refusal.code in _MENDABLE:  # The step stays open, and replays once the file is mended.
            raise
        return Ending(Run.Status.FAILED, refusal.code, refusal.message)


def _open(run: Run, move: Move, trail: Trail) -> Step:
    moves = moves_beside(run, move)
    first, *_ = (transitions.open_step(run, each, trail, place) for place, each in enumerate(moves))
    return first


def _park(lease: Lease, request: PendingRequest) -> Ending | None:
    with lease.fenced():
        if (run := lease.row.get()).cancel_requested_at:
            return cancelled(run)
        transitions.park(request.run, request)
        if run.taken_over_at:  # It has yet to be attended to.
            Run.objects.filter(pk=run.pk).update(claimable_at=clock.now())
    if request.kind == PendingRequest.Kind.BUDGET_EXCEEDED:  # A raise may have come meanwhile.
        free_budget_waits(request.run.requests.all())
    return None
