"""Everything that a person can do to a run, from a page, REST, the terminal or the admin."""

from runs.actions.answering import (
    LineComment,
    answer_question,
    carry_on,
    decide_tool_approval,
    review_run,
)
from runs.actions.starting import retry_run, start_run, start_warnings
from runs.actions.stopping import cancel_run

__all__ = [
    "LineComment",
    "answer_question",
    "cancel_run",
    "carry_on",
    "decide_tool_approval",
    "retry_run",
    "review_run",
    "start_run",
    "start_warnings",
]
