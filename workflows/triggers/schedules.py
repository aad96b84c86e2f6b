"""When a schedule falls due. Every moment that goes in or comes out is aware; slots are in UTC."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice, takewhile
from zoneinfo import ZoneInfo

from cronsim import CronSim

from workflows.language import Schedule


def slots_after(schedule: Schedule, moment: datetime) -> Iterator[datetime]:
    """A time that the clocks skip falls due as they resume, and one that they repeat, once."""
    last = moment.astimezone(UTC)
    for local in CronSim(_as_cron(schedule), moment.astimezone(ZoneInfo(schedule.timezone))):
        # Asked during a repeated hour, CronSim answers with that hour's first pass.
        if (slot := local.astimezone(UTC)) > last:
            yield (last := slot)


def upcoming(
    schedule: Schedule,
    moment: datetime,
    count: int,
    is_free: Callable[[datetime], bool] = lambda slot: True,
) -> list[datetime]:
    """The next slots, in the schedule's own time zone."""
    zone = ZoneInfo(schedule.timezone)
    slots = filter(is_free, slots_after(schedule, moment))
    return [slot.astimezone(zone) for slot in islice(slots, count)]


def latest_slots(
    schedule: Schedule, after: datetime, until: datetime, count: int
) -> list[datetime]:
    """The last ``count`` slots of a span, oldest first, without walking all of a long one."""
    reach = timedelta(hours=1)
    while True:
        start = max(after, until - reach)
        slots = list(takewhile(lambda slot: slot <= until, slots_after(schedule, start)))
        if len(slots) >= count or start == after:
            return slots[-count:]
        reach *= 4


def period_of(schedule: Schedule, slot: datetime) -> str:
    """What fires only once, so that moving 09:00 to 10:00 at half past nine does not fire again."""
    if schedule.cron:
        return f"{slot.astimezone(UTC):%Y-%m-%dT%H:%MZ}"
    local = slot.astimezone(ZoneInfo(schedule.timezone))
    return f"{local:%Y-%m}" if schedule.interval == "monthly" else f"{local:%Y-%m-%d}"


def _as_cron(schedule: Schedule) -> str:
    if schedule.cron:
        return schedule.cron
    hour, minute = schedule.time_of_day.split(":")
    day = str(schedule.day_of_month).replace("last", "L") if schedule.interval == "monthly" else "*"
    weekday = schedule.day_of_week[:3] if schedule.interval == "weekly" else "*"
    return f"{minute} {hour} {day} * {weekday}"
