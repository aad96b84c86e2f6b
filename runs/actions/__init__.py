"""Everything that a person can do to a run, from a page, REST, the terminal or the admin."""

from runs.actions.answering import (
    answer_question,
    carry_on,
    confirm_outcome,
    decide_tool_approval,
    raise_and_carry_on,
    revise_outcome,
)
from runs.actions.forking import fork_run
from runs.actions.retrying import follow_up_run, retry_run
from runs.actions.reverting import revert_run
from runs.actions.reviewing import (
    LineComment,
    ask_author,
    drop_file,
    edit_file,
    review_run,
    submit_edits,
    undo_edit,
)
from runs.actions.starting import start_orchestration, start_run, start_warnings
from runs.actions.steering import cancel_run, steer_run
from runs.actions.taking_over import hand_back, take_over

__all__ = [
    "LineComment",
    "answer_question",
    "ask_author",
    "cancel_run",
    "carry_on",
    "confirm_outcome",
    "decide_tool_approval",
    "drop_file",
    "edit_file",
    "follow_up_run",
    "fork_run",
    "hand_back",
    "raise_and_carry_on",
    "retry_run",
    "revert_run",
    "review_run",
    "revise_outcome",
    "start_orchestration",
    "start_run",
    "start_warnings",
    "steer_run",
    "submit_edits",
    "take_over",
    "undo_edit",
]
