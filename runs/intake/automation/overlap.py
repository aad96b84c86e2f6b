"""What a firing does about unfinished earlier ones. The caller holds ``Automation.lock``."""

import hashlib
import json

from projects.models import Project
from projects.people.accounts.models import User
from runs.intake.automation.consent import Objection
from runs.intake.automation.models import Firing
from runs.intake.automation.replacing import REPLACE, REPLACED
from runs.intake.board.actions import archive_task
from runs.intake.board.models import Task
from runs.intake.board.series import unfinished_in
from workflows.language import EventTrigger, Schedule, Workflow
from workflows.triggers.text import trigger_of

MAX_QUEUED = 5


class Overlap:
    def __init__(self, project: Project, workflow: Workflow, source: str, item: str) -> None:
        self._project = project
        is_slot = source == Firing.Source.SCHEDULE
        trigger = trigger_of(workflow, Schedule) if is_slot else trigger_of(workflow, EventTrigger)
        self._choice = trigger.overlap if trigger else EventTrigger.overlap
        identity = json.dumps([str(project.pk), workflow.id, source, item])
        self.series = hashlib.sha256(identity.encode()).hexdigest()

    def objection(self, firing: Firing) -> Objection | None:
        earlier = unfinished_in(self._project, self.series) if self._choice == "skip" else []
        if not earlier:
            return None
        firing.earlier_task = earlier[0].task
        return Objection("overlap", f"An earlier firing {earlier[0].standing}.")

    def make_way(self, user: User, firing: Firing) -> None:
        """For the firing's new task, under the board's lock. Pickup keeps it behind what stays."""
        assert firing.task is not None
        earlier = [e for e in unfinished_in(self._project, self.series) if e.task != firing.task]
        if not earlier:
            return
        first, is_replacing = earlier[0], self._choice == "replace"
        firing.earlier_task = first.task
        firing.reason_code = "queued"
        firing.reason = f"It was queued behind an earlier firing, which {first.standing}."
        waiting = [each.task for each in earlier if each.run is None]
        # The oldest give way, so that the latest word on an item always gets its run.
        for task in waiting if is_replacing else waiting[: max(len(waiting) + 1 - MAX_QUEUED, 0)]:
            _supersede(user, task)
        if is_replacing and first.run:
            REPLACE.queue(firing.task.pk)
        elif is_replacing:
            firing.reason_code = REPLACED
            firing.reason = "It replaced an earlier firing, which had not started."


def _supersede(user: User, task: Task) -> None:
    archive_task(user, task)
    reason = "A later firing took its place before it started. Its task is in the archive."
    Firing.objects.filter(task=task).update(reason_code="superseded", reason=reason)
