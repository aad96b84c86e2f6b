"""Following schedules. The task only says "look at the clock", so repeating it does no harm."""

import logging
from datetime import datetime
from typing import Any

from django.db import transaction
from django.utils import timezone

from projects.jobs.tasks import Task
from projects.models import Project
from runs.intake.automation.consent import Objection
from runs.intake.automation.firing import MISSED, Occasion, fire, own_entries, repetition
from runs.intake.automation.models import Automation, Firing, Timetable
from workflows.language import Schedule
from workflows.language.dumping import trigger_data
from workflows.library.entries import Entry
from workflows.triggers.schedules import latest_slots, period_of, slots_after, upcoming
from workflows.triggers.text import trigger_of
from workflows.triggers.wording import in_words

logger = logging.getLogger(__name__)

MAX_MISSED_ROWS = 20


def has_active_projects() -> bool:
    return Automation.objects.exclude(activated_at=None).exists()


def fire_due() -> None:
    active = Automation.objects.exclude(activated_at=None)
    for project in Project.objects.filter(pk__in=active.values("project")):
        try:
            with transaction.atomic():
                follow(Automation.lock(project))
        except Exception:
            # One project's trouble must not cost the others their slots.
            logger.exception("The schedules of project %s could not be followed.", project.pk)


FIRE_DUE = Task("follow_schedules", fire_due)


def follow(automation: Automation) -> None:
    """Note new and changed schedules, and fire what has fallen due. The caller holds the lock."""
    project, now = automation.project, timezone.now()
    # A repository that is out of reach has not lost its schedules: that is downtime.
    if not (automation.is_active and project.is_available):
        return
    entries = own_entries(project)
    known = {each.workflow_id: each for each in Timetable.objects.filter(project=project)}
    for workflow_id in sorted(entries.keys() | known.keys()):
        entry, timetable = entries.get(workflow_id), known.get(workflow_id)
        schedule = trigger_of(entry.workflow, Schedule) if entry else None
        is_broken = entry is not None and entry.workflow is None
        if timetable and (is_broken or (schedule and _fields(schedule) == timetable.schedule)):
            _catch_up(automation, timetable, entry, now)
        elif schedule:
            timetable = timetable or Timetable(
                project=project, workflow_id=workflow_id, settled_until=now
            )
            timetable.schedule = _fields(schedule)
            timetable.settled_until = max(timetable.settled_until, now)
            timetable.save()
        elif timetable:
            timetable.delete()


def next_slots(
    project: Project, workflow_id: str, schedule: Schedule, count: int
) -> list[datetime]:
    """Those that ``follow`` would fire with this schedule saved now, in its own time zone."""
    timetables = Timetable.objects.filter(project=project, workflow_id=workflow_id)
    since = max([timezone.now(), *timetables.values_list("settled_until", flat=True)])

    def is_free(slot: datetime) -> bool:
        return repetition(project, workflow_id, _occasion(schedule, slot)) is None

    return upcoming(schedule, since, count, is_free)


def _occasion(schedule: Schedule, slot: datetime) -> Occasion:
    key = period_of(schedule, slot)
    return Occasion(Firing.Source.SCHEDULE, key, in_words(schedule), slot=slot)


def _catch_up(
    automation: Automation, timetable: Timetable, entry: Entry | None, now: datetime
) -> None:
    schedule = Schedule(**timetable.schedule)
    first = next(slots_after(schedule, timetable.settled_until), None)
    if first is None or first > now:
        return
    slots = latest_slots(schedule, timetable.settled_until, now, MAX_MISSED_ROWS + 1)
    for slot in slots:
        reason = "It passed while schedules were not being followed. Only the latest slot fires."
        if slot == slots[0] != first:
            reason += f" The earlier slots from {first:%Y-%m-%d %H:%M} UTC on were missed too."
        objection = None if slot == slots[-1] else Objection(MISSED, reason)
        fire(automation, timetable.workflow_id, entry, _occasion(schedule, slot), objection)
    timetable.settled_until = slots[-1]
    timetable.save()


def _fields(schedule: Schedule) -> dict[str, Any]:
    """Those that say when."""
    return {k: v for k, v in trigger_data(schedule).items() if k not in ("type", "overlap")}
