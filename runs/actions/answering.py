"""Answering what a run waits for. Of two answers at once, the second is told that it came late."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from projects.llm.budgets.actions import allow_as_much_again, raise_budget
from projects.models import Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.people.audit.recording import record
from projects.refusals import Conflict, Refusal
from runs.engine import clock, transitions
from runs.engine.events import emit, scrub
from runs.engine.lease import lock
from runs.engine.waits.wakeup import wake_workers
from runs.models import Coordination, PendingRequest, Run

Kind = PendingRequest.Kind

MAX_ANSWER_CHARACTERS = 32_000

_AUDITED = {
    "review.approved": "run.approved",
    "review.changes_requested": "run.changes_requested",
    "review.declined": "run.declined",
    "coordinator.outcome_spec.confirmed": "run.outcome_confirmed",
    "tool.approved": "run.tool_approved",
    "tool.denied": "run.tool_denied",
    "run.continued": "run.continued",
}
_RETRIED_KINDS = (
    Kind.CHECKS_FAILING,
    Kind.LANDING_BLOCKED,
    Kind.REPOSITORY_MISSING,
    Kind.NO_PROGRESS,
    Kind.SETTINGS_UNUSABLE,
    Kind.RATE_LIMITED,
    Kind.PROVIDER_RETRY,
    Kind.DISK_FULL,
)


@transaction.atomic
def confirm_outcome(user: User, run: Run, request_id: UUID | None = None) -> None:
    request = open_request(user, run, [Kind.OUTCOME_SPEC], request_id)
    Coordination.objects.filter(run=run).update(confirmed_at=timezone.now(), confirmed_by=user)
    close_request(user, run, request, "coordinator.outcome_spec.confirmed", {"feedback": ""})


@transaction.atomic
def revise_outcome(user: User, run: Run, feedback: str, request_id: UUID | None = None) -> None:
    request = open_request(user, run, [Kind.OUTCOME_SPEC], request_id)
    if not feedback.strip():
        raise Refusal("feedback_required", "Say what should be different.")
    check_length(feedback)
    close_request(
        user, run, request, "coordinator.outcome_spec.revised", {"feedback": feedback.strip()}
    )


@transaction.atomic
def answer_question(user: User, run: Run, request_id: UUID, answer: str) -> None:
    request = open_request(user, run, [Kind.QUESTION], request_id)
    if not answer.strip():
        raise Refusal("answer_required", "Write an answer.")
    check_length(answer)
    close_request(user, run, request, "agent.question_answered", {"answer": answer.strip()})


@transaction.atomic
def decide_tool_approval(
    user: User, run: Run, request_id: UUID, *, approved: bool, for_run: bool = False
) -> None:
    """``for_run`` also allows later commands that are held for the same reason."""
    request = open_request(user, run, [Kind.TOOL_APPROVAL], request_id)
    answer = {"approved": approved, "scope": "run" if for_run else "once"}
    close_request(user, run, request, "tool.approved" if approved else "tool.denied", answer)


@transaction.atomic
def carry_on(user: User, run: Run, request_id: UUID) -> None:
    """Try again now, whatever stood in the way. A spent budget is raised by as much again."""
    request = open_request(user, run, [*_RETRIED_KINDS, Kind.BUDGET_EXCEEDED], request_id)
    if request.kind == Kind.BUDGET_EXCEEDED:
        allow_as_much_again(user, request.allowance())
    close_request(user, run, request, "run.continued", {"approved": True})


@transaction.atomic
def raise_and_carry_on(
    user: User, run: Run, request_id: UUID, tokens: int | None = None, usd: Decimal | None = None
) -> None:
    """Add to the budget that the run waits for. An amount that would not free it is refused."""
    request = open_request(user, run, [Kind.BUDGET_EXCEEDED], request_id)
    raise_budget(user, request.allowance(), tokens, usd)
    if request.allowance().is_spent:
        raise Refusal("raise_too_small", "More than that is already spent. Add a larger amount.")
    close_request(user, run, request, "run.continued", {"approved": True})


def check_length(*texts: str) -> None:
    if sum(map(len, texts)) > MAX_ANSWER_CHARACTERS:
        limit = f"{MAX_ANSWER_CHARACTERS:,} characters"
        raise Refusal("answer_too_long", f"An answer, with its comments, can have {limit} at most.")


def open_request(
    user: User, run: Run, kinds: Sequence[Kind], request_id: UUID | None = None
) -> PendingRequest:
    require_role(user, run.project, Role.CONTRIBUTOR)
    lock(run)
    request = run.pending_request()
    if request is None or request.kind not in kinds or request_id not in (None, request.pk):
        raise Conflict(
            "request_not_open", "The run is not waiting for that. Someone may have answered."
        )
    if run.taken_over_at:
        who = run.taken_over_by or "Someone"
        raise Conflict("run_taken_over", f"{who} has taken the run over, and must hand it back.")
    return request


def close_request(
    user: User, run: Run, request: PendingRequest, event_type: str, answer: Mapping[str, object]
) -> None:
    request.answer, request.answered_by = scrub(answer), user
    emit(run, event_type, request.step, requestId=str(request.pk), by=user.get_username(), **answer)
    if action := _AUDITED.get(event_type):
        tree = run.tree_hash if request.kind == Kind.REVIEW else None
        record(
            user,
            action,
            run.project,
            run,
            run_id=run.pk,
            request=request.kind,
            tree=tree,
            scope=answer.get("scope"),
        )
    transitions.resume(run, request)
    wake(run)


def wake(run: Run) -> None:
    """A worker that holds the run looks again before it lets go."""
    Run.objects.filter(pk=run.pk, lease_owner="").update(claimable_at=clock.now())
    wake_workers()
