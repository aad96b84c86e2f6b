from uuid import UUID

from django.db import transaction

from projects.models import Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.people.audit.recording import record
from projects.refusals import Conflict, Refusal
from runs.actions.reviewing import withdraw_review
from runs.engine.cancelling import request_cancel
from runs.engine.events import emit, scrub
from runs.engine.lease import lock
from runs.engine.waits.wakeup import wake_workers
from runs.models import PendingRequest, Run, Steering

STOP = "stop"
MAX_INSTRUCTION_CHARACTERS = 8000
MAX_PER_RUN = 50


@transaction.atomic
def steer_run(
    user: User, run: Run, kind: str, instruction: str = "", *, child_id: UUID | None = None
) -> None:
    """Stop at once, or say something that agents hear at their next model call.

    Work that is in review goes back to its author for that.
    """
    require_role(user, run.project, Role.CONTRIBUTOR)
    target = run.children.filter(pk=child_id).first() if child_id else run
    if target is None:
        raise Refusal("unknown_child", "The run has no such child.")
    lock(target)
    if target.ended_at:
        raise Conflict("run_ended", "That run has ended, so it cannot be steered.")
    if kind == STOP:
        cancel_run(user, target)
        return
    add_steering(user, target, kind, instruction)
    request = target.pending_request()
    is_review = request and request.kind == PendingRequest.Kind.REVIEW and not target.taken_over_at
    if request and is_review and request.approves_tree:
        withdraw_review(user, target, request)


def add_steering(user: User, target: Run, kind: str, instruction: str) -> None:
    """The caller holds the run."""
    if kind not in Steering.Kind.values:
        raise Refusal(
            "invalid_kind", f"The kind is one of {STOP}, {', '.join(Steering.Kind.values)}."
        )
    if not 0 < len(instruction := instruction.strip()) <= MAX_INSTRUCTION_CHARACTERS:
        limit = f"{MAX_INSTRUCTION_CHARACTERS:,} characters"
        raise Refusal("invalid_instruction", f"Write an instruction of at most {limit}.")
    if target.steering.count() >= MAX_PER_RUN:
        raise Refusal("too_much_steering", f"A run can be steered {MAX_PER_RUN} times at most.")
    steering = target.steering.create(kind=kind, instruction=scrub(instruction), created_by=user)
    emit(
        target,
        "coordinator.steering",
        target.steps.position(),
        steeringId=steering.pk,
        kind=kind,
        instruction=instruction,
        by=user.get_username(),
    )


@transaction.atomic
def cancel_run(user: User, run: Run) -> bool:
    """Returns False if the run had ended already.

    A run that a worker holds ends only once that worker has ended its commands.
    """
    require_role(user, run.project, Role.CONTRIBUTOR)
    lock(run)
    if run.ended_at:
        return False
    request_cancel(run, "cancelled", by=user.get_username())
    record(user, "run.cancelled", run.project, run, run_id=run.pk)
    wake_workers()
    return True
