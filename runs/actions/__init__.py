"""Everything that a person can do to a run, from a page, REST, the terminal or the admin."""

from runs.actions.answering import (
    LineComment,
    answer_question,
    carry_on,
    confirm_outcome,
    decide_tool_approval,
    raise_and_carry_on,
    review_run,
    revise_outcome,
)
from runs.actions.forking import fork_run
from runs.actions.retrying import follow_up_run, retry_run
from runs.actions.starting import start_orchestration, start_run, start_warnings
from runs.actions.steering import cancel_run, steer_run

__all__ = [
    "LineComment",
    "answer_question",
    "cancel_run",
    "carry_on",
    "confirm_outcome",
    "decide_tool_approval",
    "follow_up_run",
    "fork_run",
    "raise_and_carry_on",
    "retry_run",
    "review_run",
    "revise_outcome",
    "start_orchestration",
    "start_run",
    "start_warnings",
    "steer_run",
]
