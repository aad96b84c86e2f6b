"""One module per kind of node. Its ``perform`` may be run again from the top, and then replays."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.utils.module_loading import import_string

from runs.engine.context import Result, StepContext
from runs.engine.hand_edits import EditsUnsaved, edits_of
from runs.engine.whereabouts import needing_repository
from runs.models import PendingRequest
from runs.values.filling import Values

# Named, not imported: the model client takes seconds to load, and only workers need it.
STEPS = {
    "action": "action",
    "agent": "prompt",
    "build-test": "build_test",
    "condition": "condition",
    "conflicts": "conflicts",
    "coordinator-composed": "coordinator_composed",
    "fan-in": "fan_in",
    "fan-out": "fan_out",
    "fetch": "fetch",
    "human-review": "human_review",
    "merge": "merge",
    "open-pull-request": "open_pull_request",
    "outcome-spec": "outcome_spec",
    "peer-review": "peer_review",
    "rai": "rai",
    "rubberduck": "rubberduck",
    "scribe": "scribe",
    "terminal": "terminal",
    "work-plan": "work_plan",
}


def perform(context: StepContext) -> Result:
    if not context.step.destination:  # A drawn node, whose texts may refer to the context.
        context.node = Values(context.run).in_node(context.node)
    with needing_repository(context), _joining_hand_edits(context):
        result: Result = import_string(f"{__name__}.{STEPS[context.step.kind]}.perform")(context)
    return result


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
