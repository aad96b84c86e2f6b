"""A node's ``timeout`` and ``retries``, for every kind of step that takes them."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import takewhile

from projects.refusals import Refusal
from runs.agents.briefs.segments import abandon
from runs.checks.commands.environment import move_to
from runs.engine.context import Result, StepContext
from runs.engine.exits import Cancelled, Parked, Retiring, StepFailed
from runs.engine.journal import count_of
from runs.models import PendingRequest, Step
from workflows.language.durations import seconds_in

FIRST_WAIT_SECONDS = 5
TIMED_OUT = "step_timed_out"

_FAILURE = "try failed"
_WORKED = "worked"
# Those that another try could mend.
_PASSING = (
    *(TIMED_OUT, "action_failed", "not_reproduced", "fan_output_missing"),
    *("turn_limit_reached", "context_exceeded", "compaction_freed_nothing", "model_"),
)
_LASTING = ("model_refused",)


def with_retries(context: StepContext, work: Callable[[StepContext], Result]) -> Result:
    """A try that fails with retries left closes as failed, and routing opens the next."""
    if _FAILURE not in context.journal:
        try:
            return work(context)
        except Refusal as failure:
            is_passing = failure.code.startswith(_PASSING) and failure.code not in _LASTING
            if not (is_passing and will_try_again(context)):
                raise
            with context.journal.saving(_FAILURE, failure.message):
                abandon(context.journal)  # It is about files that are now undone.
    return _clear_up(context)


def will_try_again(context: StepContext) -> bool:
    """Never after a person or a guardrail has said no to this try."""
    step = context.step
    if not context.node.retries or _failed_tries(context) >= context.node.retries:
        return False
    refused = step.requests.filter(answer__approved=False)
    return not (refused.exists() or step.events.filter(type="guardrail.blocked").exists())


def _failed_tries(context: StepContext) -> int:
    """Those that came straight before this one."""
    earlier = context.run.steps.own().filter(pk__lt=context.step.pk)
    failed = set(earlier.filter(journal__key=_FAILURE).values_list("pk", flat=True))
    return len(list(takewhile(failed.__contains__, earlier.reverse().values_list("pk", flat=True))))


def _clear_up(context: StepContext) -> Result:
    """The next try starts from the files that this one began with, after a wait that doubles."""
    context.resources.close()  # Its commands end before its files are undone.
    context.run.refresh_from_db(fields=["head_commit", "tree_hash", "context"])
    context.proofs.clear()
    context.on_close.clear()
    context.step.wrote_files = False
    move_to(context, context.run.head_commit)
    message, tries = context.journal[_FAILURE], _failed_tries(context)
    if not context.step.requests.filter(key=_FAILURE).exists():
        heading = f"Try {tries + 1} of {context.node.retries + 1} failed"
        kind, seconds = PendingRequest.Kind.PROVIDER_RETRY, FIRST_WAIT_SECONDS * 2**tries
        context.back_off(_FAILURE, kind, message, seconds, heading=heading)
    return Result(output=message, status=Step.Status.FAILED)


@contextmanager
def within_timeout(context: StepContext) -> Iterator[None]:
    """Stops the block as a cancellation would. Only work counts, so a wait stops the clock."""
    limit, lease, journal = seconds_in(context.node.timeout), context.lease, context.journal
    if not limit:
        yield
        return
    stretches, began = count_of(journal, _WORKED), time.monotonic()
    worked = sum(journal[f"{_WORKED}:{number + 1}"] for number in range(stretches))
    context.lease = timed = lease.until(began + limit - worked)
    try:
        yield
    except (Parked, Retiring, Cancelled) as stop:
        journal.save(f"{_WORKED}:{stretches + 1}", time.monotonic() - began)
        if isinstance(stop, Cancelled) and timed.stopped.is_set() and not lease.stopped.is_set():
            message = f'"{context.node.label}" was stopped after {context.node.timeout}.'
            raise StepFailed(TIMED_OUT, message) from stop
        raise
    finally:
        context.lease = lease
