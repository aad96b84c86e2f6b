"""The places at which a crash matters: around each commit, and after each outside effect.

Nothing in the product listens to ``reached``. The fault suite does, and dies there.
"""

from enum import StrEnum

from django.dispatch import Signal

reached = Signal()


class FaultPoint(StrEnum):
    RUN_CLAIMED = "run.claimed"
    BEFORE_COMMIT = "commit.before"
    AFTER_COMMIT = "commit.after"
    MODEL_ANSWERED = "model.answered"
    TOOL_RAN = "tool.ran"
    COMMAND_STARTED = "command.started"
    COMMAND_ENDED = "command.ended"
    GIT_STARTED = "git.started"
    GIT_ENDED = "git.ended"
    WORKTREE_DELETED = "worktree.deleted"
    CHECKOUT_LOCKED = "checkout.locked"
    CHECKOUT_ADVANCED = "checkout.advanced"
    FORGE_ASKED = "forge.asked"
    FORGE_ANSWERED = "forge.answered"
    CALLBACK_ANSWERED = "callback.answered"
    TASK_CLAIMED = "task.claimed"
    TASK_DONE = "task.done"

    def reach(self, detail: str = "") -> None:
        reached.send(self, detail=detail)
