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
from runs.engine.hand_edits import edits_of
from runs.engine.journal import count_of
from runs.engine.routing.required_gates import CHECKS, drawn_checks_after
from runs.models import PendingRequest, Step
from runs.workspace.git.trees import with_entries
from runs.workspace.hand_edits import MESSAGE, edited_entries
from workflows.language.durations import seconds_in

FIRST_WAIT_SECONDS = 5
TIMED_OUT = "step_timed_out"

_FAILURE = "try failed"
_WORKED = "worked"
# Those that another try could mend.
_PASSING = (
    *(TIMED_OUT, "action_failed", "not_reproduced", "fan_output_missing"),
    *("turn_limit_reached", "context_exceeded", "compaction_freed_nothing", "model_"),
    *("agent_ended", "agent_failed"),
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
    move_to(context, _with_hand_edits(context))
    message, tries = context.journal[_FAILURE], _failed_tries(context)
    if not context.step.requests.filter(key=_FAILURE).exists():
        heading = f"Try {tries + 1} of {context.node.retries + 1} failed"
        kind, seconds = PendingRequest.Kind.PROVIDER_RETRY, FIRST_WAIT_SECONDS * 2**tries
        context.back_off(_FAILURE, kind, message, seconds, heading=heading)
    return Result(output=message, status=Step.Status.FAILED)


def _with_hand_edits(context: StepContext) -> str:
    """A file that a person edited stays as they left it, even if the failed try had written it."""
    run, repository = context.run, context.bench.repository
    if not (theirs := edited_entries(repository, edits_of(context.step))):
        return run.head_commit
    tree = with_entries(repository, run.tree_hash, theirs)
    return repository.commit_tree(tree, [run.head_commit], MESSAGE)


@contextmanager
def within_timeout(context: StepContext) -> Iterator[None]:
    """Stops the block as a cancellation would. Only work counts, so a wait stops the clock."""
    node = context.node
    if node is CHECKS:  # It may be running a drawn Build & Test's commands early.
        node = drawn_checks_after(context.run, context.workflow, context.step) or node
    limit, lease, journal = seconds_in(node.timeout), context.lease, context.journal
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
            message = f'"{node.label}" was stopped after {node.timeout}.'
            raise StepFailed(TIMED_OUT, message) from stop
        raise
    finally:
        context.lease = lease
