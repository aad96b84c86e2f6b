"""Operations on a draft's schedule. An event trigger beside it is left as it is."""

from workflows.editor.text.graph import set_field
from workflows.editor.text.source import CannotEdit, Path, Source
from workflows.editor.text.spelling import Data
from workflows.language.document import fold
from workflows.language.grammar import ROOT_FIELDS
from workflows.language.trigger_grammar import SCHEDULE_FIELDS

CRON = "cron"
# The fields that each way of saying "when" needs, with the values that they start from.
NEEDS: dict[str, dict[str, Data]] = {
    "daily": {"interval": "daily", "time_of_day": "09:00"},
    "weekly": {"interval": "weekly", "day_of_week": "monday", "time_of_day": "09:00"},
    "monthly": {"interval": "monthly", "day_of_month": 1, "time_of_day": "09:00"},
    CRON: {"cron": "0 9 * * 1-5"},
}


def schedule_path(source: Source) -> Path | None:
    paths: list[Path] = [("trigger",)]
    paths += [("triggers", n) for n in range(source.count(("triggers",)))]
    return next((path for path in paths if fold(source.line((*path, "type"))) == "schedule"), None)


def add_schedule(source: Source) -> None:
    if schedule_path(source):
        return
    schedule: Data = {"type": "schedule", **NEEDS["daily"]}
    if source.get(("trigger",)) and not source.get(("triggers",)):
        source.remove(("triggers",))
        source.enlist("trigger", "triggers")
    if "triggers" in source.data:
        source.add(("triggers",), schedule)
    else:
        source.set(("trigger",), schedule, ROOT_FIELDS)


def set_schedule_field(source: Source, name: str, value: Data) -> None:
    """A new ``interval``, which may be "cron", brings the fields it needs and drops the others."""
    path = schedule_path(source)
    if path is None:
        raise CannotEdit("The draft has no schedule.")
    if name == "interval" and str(value) in NEEDS:
        _set_interval(source, path, NEEDS[str(value)])
    else:
        is_number = name == "day_of_month" and str(value).isdecimal()
        set_field(source, path, SCHEDULE_FIELDS, name, int(str(value)) if is_number else value)


def remove_schedule(source: Source) -> None:
    if path := schedule_path(source):
        source.remove(path[:1] if source.count(path[:1]) == 1 else path)


def _set_interval(source: Source, path: Path, needs: dict[str, Data]) -> None:
    for name, default in needs.items():
        if name == "interval" or not source.get((*path, name)):
            source.set((*path, name), default, SCHEDULE_FIELDS)
    for name in SCHEDULE_FIELDS.keys() - {*needs, "type", "timezone"}:
        source.remove((*path, name))
