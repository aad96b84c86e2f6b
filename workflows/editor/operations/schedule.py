"""Operations on a draft's schedule. An event trigger beside it is left as it is."""

from projects.base.yaml import CannotEdit, Data, Path, Source
from workflows.editor.operations.graph import set_field
from workflows.language.trigger_grammar import SCHEDULE_FIELDS
from workflows.triggers.text import NEEDS, add_trigger, remove_trigger, trigger_path


def schedule_path(source: Source) -> Path | None:
    return trigger_path(source, "schedule")


def add_schedule(source: Source) -> None:
    if not schedule_path(source):
        add_trigger(source, {"type": "schedule", **NEEDS["daily"]})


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
    remove_trigger(source, "schedule")


def _set_interval(source: Source, path: Path, needs: dict[str, Data]) -> None:
    for name, default in needs.items():
        if name == "interval" or not source.get((*path, name)):
            source.set((*path, name), default, SCHEDULE_FIELDS)
    for name in SCHEDULE_FIELDS.keys() - {*needs, "type", "timezone", "overlap"}:
        source.remove((*path, name))
