"""Which function carries out which kind of step, and what happens around every one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from runs.engine.context import Result, StepContext
from runs.engine.hand_edits import EditsUnsaved, edits_of
from runs.engine.values.filling import Values
from runs.engine.waits.missing_repository import needing_repository
from runs.models import PendingRequest, Step
from runs.steps import (
    action,
    agent_reviews,
    build_test,
    control,
    coordination,
    fan,
    human_review,
    merge,
    prompt,
    safety,
    scribe,
)
from runs.steps.pull_request import fetch, opening, reviewing
from runs.steps.reverting import undoing
from runs.steps.side_by_side import working_ahead
from runs.steps.tries import with_retries, within_timeout

STEPS: dict[str, Callable[[StepContext], Result]] = {
    "action": action.perform,
    "agent": prompt.perform,
    "build-test": build_test.perform,
    "condition": control.perform_condition,
    "conflicts": merge.perform_conflicts,
    "coordinator-composed": coordination.perform_coordinator_composed,
    "fan-in": fan.perform_fan_in,
    "fan-out": fan.perform_fan_out,
    "fetch": fetch.perform,
    "human-review": human_review.perform,
    "merge": merge.perform,
    "open-pull-request": opening.perform,
    "outcome-spec": coordination.perform_outcome_spec,
    "peer-review": agent_reviews.perform_peer_review,
    "rai": safety.perform,
    "revert": undoing.perform,
    "review-pull-request": reviewing.perform,
    "rubberduck": agent_reviews.perform_rubberduck,
    "scribe": scribe.perform,
    "terminal": control.perform_terminal,
    "work-plan": coordination.perform_work_plan,
    "workflow": control.perform_workflow,
}
# An action's timeout has an edge. An author's holds for each part of its work, and not for all.
_TIME_THEMSELVES = ("action", *Step.AUTHORING)


def perform(context: StepContext) -> Result:
    with needing_repository(context), _joining_hand_edits(context), working_ahead(context, _work):
        return _work(context)


def _work(context: StepContext) -> Result:
    if context.step.is_drawn:  # Its texts may refer to the context.
        context.node = Values(context).in_node(context.node)
    return with_retries(context, _try)


def _try(context: StepContext) -> Result:
    kind = context.step.kind
    if kind in _TIME_THEMSELVES:
        return STEPS[kind](context)
    with within_timeout(context):
        return STEPS[kind](context)


@contextmanager
def _joining_hand_edits(context: StepContext) -> Iterator[None]:
    """Looking costs git processes, so it is done only after a wait, a crash or the checks."""
    try:
        if not context.is_new:
            context.hand_edits.notice()
        yield
        if context.step.kind == "build-test" or edits_of(context.step):
            context.hand_edits.notice()
            context.hand_edits.join()
    except EditsUnsaved as unsaved:
        context.park(
            f"edits:{context.step.requests.count()}",
            PendingRequest.Kind.LANDING_BLOCKED,
            f"{unsaved.message}\n\nUndo them, or move them out of the worktree, and try again.",
            {"by_hand": True},
        )
