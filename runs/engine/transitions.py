"""Every change of a run's state, with its events. The caller holds the run's row."""

from django.db.models import Q
from django.dispatch import Signal
from django.utils import timezone

from runs.engine import clock, rows
from runs.engine.checkpoints import checkpoint
from runs.engine.events import emit, scrub
from runs.engine.lease import release
from runs.engine.routing import prelude
from runs.engine.routing.moves import Ending, Move, Trail, ending_of, pull_request_ending
from runs.engine.routing.required_gates import has_work_after, is_after_landing
from runs.engine.waits import merge_queue
from runs.engine.waits.attention import due_at
from runs.models import PendingRequest, Run, Step, Subtask
from workflows.language import Node

# Sent with ``run`` inside the transaction that changes its status.
status_changed = Signal()

_ANNOUNCEMENTS = {
    PendingRequest.Kind.REVIEW: "review.requested",
    PendingRequest.Kind.OUTCOME_SPEC: "coordinator.outcome_spec",
    PendingRequest.Kind.QUESTION: "agent.question_asked",
    PendingRequest.Kind.TOOL_APPROVAL: "tool.approval_required",
}
_WAITING_STATUSES: dict[str, Run.Status] = {
    PendingRequest.Kind.REVIEW: Run.Status.AWAITING_REVIEW,
    PendingRequest.Kind.MERGE_QUEUED: Run.Status.MERGING,
}
_LAST_EVENTS = {
    Run.Status.ASSEMBLE_READY: "run.assemble_ready",
    Run.Status.CANCELLED: "run.cancelled",
    Run.Status.FAILED: "run.failed",
    Run.Status.MAX_TURNS: "run.failed",
}
_STEP_RESULTS = ("status", "verdict", "output", "agent_name", "wrote_files", "ended_at")


def kind_of(node: Node) -> str:
    """The name under which a node's step is registered and stored."""
    return "build-test" if node.type == "build_test" else node.runtime_kind


def open_step(run: Run, move: Move, trail: Trail | None = None, place: int = 0) -> Step:
    trail, kind = trail or Trail(run), kind_of(move.node)
    plans = run.plans.values_list("pk", "status") if trail.has_planned else ()
    trail.add(move.node.id, kind)
    step = Step(
        run=run,
        node_id=move.node.id,
        visit=trail.visits[move.node.id],
        kind=kind,
        label=move.node.label,
        is_drawn=move.is_drawn,
        stands_before=move.stands_before,
        place=place,
        feedback=move.feedback,
        checkpoint=checkpoint(run, plans),
    )
    rows.insert(step)
    # Most steps follow one another with no change of status.
    if (run.status, run.status_reason, run.recoveries) != (_working_status(step), "", 0):
        _set_status(run, _working_status(step))
    _announce_step(run, step, "started")
    return step


def close_step(
    run: Run, step: Step, status: Step.Status, verdict: str = "", output: str = ""
) -> None:
    step.status, step.verdict, step.output = status, verdict, scrub(output)
    step.ended_at = timezone.now()
    rows.update(Step, {"id": step.pk}, **{name: getattr(step, name) for name in _STEP_RESULTS})
    _announce_step(run, step, status)


def drop_steps_after(run: Run, step: Step) -> None:
    """Those that were opened beside it will not be closed with a verdict."""
    for other in run.steps.open_after(step):
        close_step(run, other, Step.Status.CANCELLED)


def park(run: Run, request: PendingRequest) -> None:
    request.save()
    if request.kind == PendingRequest.Kind.CHILD_WORK:
        _wait_for_children(run, request)
        return
    _set_open_steps(run, request.step, Step.Status.WAITING)
    status = _WAITING_STATUSES.get(request.kind, Run.Status.PAUSED)
    _set_status(run, status, request.kind, request.message)
    emit(
        run,
        _ANNOUNCEMENTS.get(PendingRequest.Kind(request.kind), "run.paused"),
        request.step,
        requestId=str(request.pk),
        kind=request.kind,
        message=request.message,
        details=request.details,
    )
    release(Run.objects.filter(pk=run.pk), due_at(run, request))
    _tell_plan(run, request.step, "subtask.blocked")


def _set_open_steps(run: Run, step: Step, status: Step.Status) -> None:
    """Reviews that run side by side wait together."""
    step.status = status
    run.steps.filter(Q(pk=step.pk) | Q(ended_at=None)).update(status=status)


def _wait_for_children(run: Run, request: PendingRequest) -> None:
    """To a person the run is still running. A child may have ended since the step last looked."""
    _set_status(run, Run.Status.IN_PROGRESS, request.kind, request.message)
    missed = run.children.filter(pk__in=request.details["children"]).exclude(ended_at=None)
    release(Run.objects.filter(pk=run.pk), clock.now() if missed.exists() else None)


def resume(run: Run, request: PendingRequest) -> None:
    request.closed_at = timezone.now()
    request.save()
    _set_open_steps(run, request.step, Step.Status.RUNNING)
    _set_status(run, _working_status(request.step))
    if request.kind != PendingRequest.Kind.CHILD_WORK:
        emit(run, "run.resumed", request.step, requestId=str(request.pk))
        _tell_plan(run, request.step, "subtask.running")


def begin(run: Run) -> None:
    run.started_at = timezone.now()
    run.save(update_fields=["started_at"])
    emit(run, "run.started", workflowId=run.workflow_id, digest=run.pin_digest)


def start(run: Run, move: Move) -> Step:
    begin(run)
    if not move.is_drawn and prelude.first_node(run):
        emit(run, "coordinator.started")
    _tell_parent(run, "subtask.running")
    return open_step(run, move)


def end(run: Run, ending: Ending) -> None:
    cancelled = ending.status == Run.Status.CANCELLED
    if step := run.steps.filter(ended_at=None).first():
        status = Step.Status.CANCELLED if cancelled else Step.Status.FAILED
        _tell_own_plan(run, step, "subtask.failed", ending.reason)
        close_step(run, step, status, output=ending.message)
        drop_steps_after(run, step)
    if cancelled and run.landed_commit and not run.has_unlanded_changes:
        late = f"The change was already merged into {run.target_branch} when it was cancelled."
        ending = Ending(Run.Status.MERGED, "merged", late)
    elif cancelled:
        ending = pull_request_ending(run) or ending
    elif step and is_after_landing(run, step) and not has_work_after(run, step):
        ending = ending_of(run, "success", None)
    run.ended_at, run.taken_over_at, run.taken_over_by = timezone.now(), None, None
    run.save(update_fields=["ended_at", "taken_over_at", "taken_over_by"])
    run.requests.filter(closed_at=None).update(closed_at=run.ended_at)
    _set_status(run, ending.status, ending.reason, scrub(ending.message))
    emit(
        run,
        _LAST_EVENTS.get(ending.status, "run.completed"),
        status=ending.status,
        reason=ending.reason,
        message=ending.message,
        requested=run.cancel_requested_at is not None,
        parentRunId=run.parent_id and str(run.parent_id),
    )
    release(Run.objects.filter(pk=run.pk), None)
    if run.parent_id:
        is_ready = ending.status == Run.Status.ASSEMBLE_READY
        _tell_parent(run, "subtask.assemble_ready" if is_ready else "subtask.failed")
        parked = Run.objects.unfinished().filter(pk=run.parent_id, lease_owner="")
        waits_for_it = Q(status=Run.Status.IN_PROGRESS) | Q(cancel_requested_at__isnull=False)
        parked.filter(waits_for_it).update(claimable_at=clock.now())


def _tell_plan(run: Run, step: Step, event_type: str) -> None:
    _tell_parent(run, event_type)
    _tell_own_plan(run, step, event_type, run.status_reason)


def _tell_own_plan(run: Run, step: Step, event_type: str, reason: str) -> None:
    """The step may be carrying out a plan's only part."""
    if step.kind in Step.AUTHORING and (subtask := Subtask.objects.filter(step=step).first()):
        emit(run, event_type, step, reason=reason, **about(subtask))


def _tell_parent(run: Run, event_type: str) -> None:
    """Nothing follows the parent's last event, and a child that a retry replaced is not news."""
    if not run.parent_id:
        return
    current = Subtask.objects.filter(child=run, plan__run__ended_at=None)
    if subtask := current.select_related("plan__run").first():
        parent = subtask.plan.run
        emit(parent, event_type, parent.steps.last(), reason=run.status_reason, **about(subtask))


def about(subtask: Subtask) -> dict[str, object]:
    """How an event names a subtask."""
    return {
        "workPlanId": subtask.plan_id,
        "subtaskId": subtask.key,
        "title": subtask.title,
        "assignedAgent": subtask.agent_name,
        "childRunId": subtask.child_id and str(subtask.child_id),
    }


def _working_status(step: Step) -> Run.Status:
    return Run.Status.MERGING if step.kind == "merge" else Run.Status.IN_PROGRESS


def _set_status(run: Run, status: Run.Status, reason: str = "", message: str = "") -> None:
    run.status, run.status_reason, run.status_message = status, reason, message
    run.recoveries = 0
    run.save(update_fields=["status", "status_reason", "status_message", "recoveries"])
    merge_queue.leave_unless_landing(run)
    status_changed.send(Run, run=run)


def _announce_step(run: Run, step: Step, status: str) -> None:
    emit(
        run,
        "workflow.step",
        step,
        status=status,
        label=step.label,
        kind=step.kind,
        visit=step.visit,
        verdict=step.verdict,
    )
