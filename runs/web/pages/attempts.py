"""The attempts at a node, as the person who reviews the one that was kept sees them."""

from typing import NamedTuple

from runs.models import Run, Subtask, WorkPlan
from runs.web.diff.comparison import Comparison
from runs.web.pages import states


class Attempt(NamedTuple):
    subtask: Subtask
    state: states.State
    change: Comparison | None


class Attempts(NamedTuple):
    plan: WorkPlan
    label: str
    each: list[Attempt]


def attempts_of(run: Run, labels: dict[str, str]) -> list[Attempts]:
    """``labels`` are those of the nodes that have several attempts, by id."""
    if not labels:
        return []
    plans = run.plans.attempts().prefetch_related("subtasks__child")
    return [
        Attempts(plan, labels[plan.node_id], [_attempt(run, each) for each in plan.subtasks.all()])
        for plan in plans
    ]


def _attempt(run: Run, subtask: Subtask) -> Attempt:
    if (child := subtask.child) is None:
        return Attempt(subtask, states.NEVER_STARTED if run.ended_at else states.WAITING, None)
    state = states.run_state(child)
    if subtask.checks:
        state = states.checks_state(subtask.checks["result"])
    elif subtask.is_ready and not child.has_changes:
        state = states.NO_CHANGES
    if not (child.ended_at and child.has_changes):
        return Attempt(subtask, state, None)
    name = f"attempt-{subtask.pk}"
    return Attempt(subtask, state, Comparison(child, name, *child.diff_range, False))
