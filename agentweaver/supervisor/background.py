"""All the background work of an installation, and which of it is asked for by the clock."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from django.conf import settings

# A worker carries out only the tasks and the kinds of job that it has imported.
from memory.mirror.queueing import REFRESH_MIRROR  # noqa: F401
from memory.scribe.filing import FILE_RUN  # noqa: F401
from projects.jobs.tasks import Task
from projects.squads.casting import SUGGESTION_JOB  # noqa: F401
from runs.checks.commands.early_setup import EARLY_SETUP  # noqa: F401
from runs.checks.trials.jobs import TRIAL  # noqa: F401
from runs.checks.trials.searching import SEARCH  # noqa: F401
from runs.intake.automation import schedules
from runs.intake.automation.replacing import REPLACE  # noqa: F401
from runs.intake.board import pickup
from runs.intake.forge import polling
from runs.ops import retention
from runs.ops.callbacks.sending import SEND  # noqa: F401
from runs.worker.jobs import CLEAN_UP  # noqa: F401
from workflows.blueprints.generation import KIND as BLUEPRINT_GENERATION  # noqa: F401
from workflows.generation.drafting import KIND as WORKFLOW_GENERATION  # noqa: F401


@dataclass
class Timer:
    task: Task
    seconds: float
    is_needed: Callable[[], bool] = lambda: True
    due_at: float = 0.0

    def tick(self) -> None:
        """A queue that has stalled is not filled with more of the same."""
        if time.monotonic() >= self.due_at:
            self.due_at = time.monotonic() + self.seconds
            if self.is_needed() and not self.task.rows.waiting().exists():
                self.task.queue()


def start_timers() -> list[Timer]:
    return [
        # Nothing announces that a run has ended, or has begun to wait, and so has made room.
        Timer(pickup.PICK_UP, 2, pickup.has_ready_tasks),
        Timer(schedules.FIRE_DUE, 10, schedules.has_active_projects),
        Timer(polling.POLL_DUE, settings.AGENTWEAVER_FORGE_POLL_SECONDS, polling.is_needed),
        Timer(retention.SWEEP, 6 * 3600, due_at=time.monotonic() + 600),
    ]
