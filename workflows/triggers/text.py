"""Triggers in and out of a workflow's YAML. Only what differs is rewritten, so comments stay."""

from collections.abc import Mapping
from difflib import SequenceMatcher
from typing import Any, TypeVar

from projects.base.yaml import CannotEdit, Data, Path, Source, dump
from projects.base.yaml.reading import fold
from workflows.language import Loaded, Trigger, Workflow, load
from workflows.language.dumping import trigger_data
from workflows.language.grammar import ROOT_FIELDS
from workflows.language.trigger_grammar import EVENT_FIELDS, SCHEDULE_FIELDS

T = TypeVar("T", bound=Trigger)

KEY_ORDER = (*(name for name in SCHEDULE_FIELDS | EVENT_FIELDS if name != "overlap"), "overlap")
CRON = "cron"
# The fields that each way of saying "when" needs, with the values that they start from.
NEEDS: dict[str, dict[str, Data]] = {
    "daily": {"interval": "daily", "time_of_day": "09:00"},
    "weekly": {"interval": "weekly", "day_of_week": "monday", "time_of_day": "09:00"},
    "monthly": {"interval": "monthly", "day_of_month": 1, "time_of_day": "09:00"},
    CRON: {"cron": "0 9 * * 1-5"},
}
# The loader reads whole workflows, so a trigger by itself is read inside this one.
CARRIER = {
    "id": "carrier",
    "name": "Carrier",
    "start": "work",
    "nodes": [{"id": "work", "type": "prompt"}, {"id": "done", "type": "terminal"}],
    "edges": [{"from": "work", "to": "done"}],
}
# In a file these are warnings, and the text stays to be corrected. Here it would be dropped.
LOSSES = ("unknown_key", "legacy_trigger")


class InvalidTrigger(ValueError):
    def __init__(self, message: str, field: str = "") -> None:
        super().__init__(message)
        self.field = field


def read_trigger(data: Mapping[str, Any]) -> Trigger:
    """Judge a trigger, in the spelling of YAML or of REST, as the loader would."""
    loaded = _load_alone(data)
    problems = [*loaded.errors, *(each for each in loaded.warnings if each.code in LOSSES)]
    triggers = loaded.sketch.triggers if loaded.sketch else ()
    if not problems:
        return triggers[0]
    fields = triggers[0].origin.fields if triggers else {}
    field = next((name for name, at in fields.items() if at.line == problems[0].line), "")
    raise InvalidTrigger(" ".join(f"{each.message} {each.remedy}" for each in problems), field)


def trigger_of(workflow: Workflow | None, kind: type[T]) -> T | None:
    triggers = workflow.triggers if workflow else ()
    return next((each for each in triggers if isinstance(each, kind)), None)


def written_trigger(source: Source, kind: type[T]) -> T | None:
    """Refuses one with errors, since editing what could be read of it would lose the rest."""
    loaded, path = load(source.text), trigger_path(source, kind.type)
    if path and loaded.errors and (errors := _load_alone(source.get(path)).errors):
        raise CannotEdit(f"Fix the trigger in the YAML first. {errors[0].message}")
    return trigger_of(loaded.sketch, kind)


def set_trigger(source: Source, trigger: Trigger) -> None:
    """Add it, or put it in place of the one of its type."""
    data = trigger_data(trigger)
    if path := trigger_path(source, trigger.type):
        old = written_trigger(source, type(trigger))
        if old is None:  # It is of an older kind, and has nothing to keep.
            source.set(path, data)
        else:
            _change(source, path, trigger_data(old), data)
    else:
        add_trigger(source, data)
    if trigger_of(load(source.text).sketch, type(trigger)) != trigger:
        raise CannotEdit("The trigger is written in a way that can only be changed in the YAML.")


def add_trigger(source: Source, data: Data) -> None:
    """A lone ``trigger`` becomes the first of ``triggers``."""
    if source.get(("trigger",)) and not source.get(("triggers",)):
        source.remove(("triggers",))
        source.enlist("trigger", "triggers")
    if "triggers" in source.data:
        source.add(("triggers",), data)
    else:
        source.set(("trigger",), data, ROOT_FIELDS)


def remove_trigger(source: Source, trigger_type: str = "") -> None:
    """With no type, remove them all."""
    if not trigger_type:
        source.remove(("trigger",))
        source.remove(("triggers",))
    elif path := trigger_path(source, trigger_type):
        source.remove(path[:1] if source.count(path[:1]) == 1 else path)


def _load_alone(data: Mapping[str, Any]) -> Loaded:
    return load(dump({**CARRIER, "triggers": [dict(data)]}))


def trigger_path(source: Source, trigger_type: str) -> Path | None:
    paths: list[Path] = [("trigger",)]
    paths += [("triggers", index) for index in range(source.count(("triggers",)))]
    return next((at for at in paths if fold(source.line((*at, "type"))) == trigger_type), None)


def _change(source: Source, path: Path, old: Any, new: Any) -> None:
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() & new.keys():
        for key, value in new.items():
            _change(source, (*path, key), old.get(key), value)
        for key in old.keys() - new.keys():
            source.remove((*path, key))
    elif isinstance(old, list) and isinstance(new, list):
        _change_items(source, path, list(old), new)
    else:
        source.set(path, new, KEY_ORDER)


def _change_items(source: Source, path: Path, old: list[Any], new: list[Any]) -> None:
    def likeness(index: int) -> float:
        words = str(old[index]).split()
        return max(SequenceMatcher(None, words, str(each).split()).quick_ratio() for each in new)

    # Those least like any new item go. The rest are changed in place, and keep their comments.
    surplus = sorted(range(len(old)), key=likeness)[: max(len(old) - len(new), 0)]
    for index in sorted(surplus, reverse=True):
        source.remove((*path, index))
        del old[index]
    for index, item in enumerate(new):
        if index < len(old) and old[index].keys() == item.keys():
            _change(source, (*path, index), old[index], item)
        elif index < len(old):
            source.add(path, item, after=index)
            source.remove((*path, index))
        else:
            source.add(path, item)
