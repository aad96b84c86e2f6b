"""Reads a workflow's triggers. Event conditions are in ``predicates``."""

import re
import zoneinfo
from datetime import UTC, datetime
from functools import cache

from cronsim import CronSim, CronSimError

from projects.base.yaml.problems import Report, either, quoted, suggestion
from projects.base.yaml.reading import Mapping, Value, fold
from workflows.language import trigger_grammar as grammar
from workflows.language.model import EventTrigger, Schedule, Trigger
from workflows.language.reading.predicates import read_predicate
from workflows.language.reading.records import Record, canonical, peek

DAY_FIELDS = {"weekly": "day_of_week", "monthly": "day_of_month"}


def read_triggers(root: Record) -> tuple[Trigger, ...]:
    if root.has("trigger") and root.has("triggers"):
        message = "The workflow has both 'trigger' and 'triggers'."
        root.error("trigger", "conflicting_fields", message, "List them all under 'triggers'.")
    single = [root.values["trigger"]] if "trigger" in root.values else []
    by_type: dict[str, Trigger] = {}
    for value in [*single, *root.values.get("triggers", ())]:
        trigger = _read_trigger(value, root.report)
        if trigger and (first := by_type.setdefault(trigger.type, trigger)) is not trigger:
            message = (
                f"There is already a {trigger.type} trigger, on line {first.origin.position.line}."
            )
            remedy = "Keep one trigger of each type."
            root.report.error(value.position, "repeated_trigger", message, remedy)
    return tuple(by_type.values())


def _read_trigger(value: Value, report: Report) -> Trigger | None:
    if _is_legacy(value):
        message = "This trigger is of an older kind, so the workflow is started by hand."
        remedy = "Remove it, or replace it with a schedule or an event_name."
        report.warn(value.position, "legacy_trigger", message, remedy)
        return None
    match canonical(peek(value, "type"), grammar.TRIGGER_FIELDS):
        case "schedule":
            fields = {**grammar.SCHEDULE_FIELDS, "if": grammar.EVENT_FIELDS["if"]}
            return _schedule(Record(value, fields, "The schedule", report))
        case "event":
            return _event(Record(value, grammar.EVENT_FIELDS, "The event trigger", report))
    # Without a type there is no telling which other keys belong, so only the type is reported.
    if isinstance(value, Mapping):
        value = Mapping(value.position, [p for p in value.pairs if fold(p[0].text) == "type"])
    Record(value, {"type": grammar.TRIGGER_TYPE}, "The trigger", report)
    return None


def _is_legacy(value: Value) -> bool:
    trigger_type = fold(peek(value, "type"))
    if trigger_type == "event" and not peek(value, "event_name"):
        return fold(peek(value, "event")) == fold("task-added-to-ready")
    return trigger_type in ("manual", "heartbeat")


def _schedule(record: Record) -> Schedule:
    if record.has("if"):
        message = "A schedule cannot have conditions."
        record.error("if", "forbidden_field", message, "Remove 'if', or use an event trigger.")
    if record.has("cron"):
        _check_cron(record)
    else:
        _check_interval(record)
    for name, read in [
        ("time_of_day", _time_of_day),
        ("day_of_month", _day_of_month),
        ("timezone", _timezone),
    ]:
        if name in record.values:
            record.values[name] = read(record, record.values[name])
    attributes = {
        name: value for name, value in record.values.items() if name not in ("type", "if")
    }
    return Schedule(**attributes, origin=record.origin)


def _check_interval(record: Record) -> None:
    record.require("interval", "time_of_day")
    if interval := record.values.get("interval"):
        for its_interval, name in DAY_FIELDS.items():
            if its_interval == interval:
                record.require(name)
            elif record.has(name):
                message = f"'{name}' has no effect on a {interval} schedule."
                remedy = f"Remove it, or set 'interval: {its_interval}'."
                record.warn(name, "unused_field", message, remedy)


def _check_cron(record: Record) -> None:
    for name in ("interval", "time_of_day", *DAY_FIELDS.values()):
        if record.has(name):
            message = f"The schedule has both 'cron' and '{name}'."
            record.error(name, "conflicting_fields", message, "Keep one way of saying when.")
    if expression := record.values.get("cron"):
        try:
            # A sixth field would be seconds, which no scheduler here could keep to.
            if len(expression.split()) != 5:
                raise CronSimError("Wrong number of fields")
            CronSim(expression, datetime.now(UTC))
        except CronSimError as error:
            message = f"{quoted(expression)} is not a cron expression: {str(error).lower()}."
            remedy = "Give minute, hour, day, month and weekday, such as '30 9 * * 1-5'."
            record.error("cron", "invalid_value", message, remedy)


def _time_of_day(record: Record, text: str) -> str:
    if not re.fullmatch(r"([01]?[0-9]|2[0-3]):[0-5][0-9]", text):
        message = f"{quoted(text)} is not a time of day."
        record.error("time_of_day", "invalid_value", message, "Use HH:MM, from 00:00 to 23:59.")
    return text.zfill(5)


def _day_of_month(record: Record, text: str) -> int | str:
    if re.fullmatch(r"0?[1-9]|1[0-9]|2[0-8]", text):
        return int(text)
    if text.lower() != "last":
        message = f"{quoted(text)} is not a day that every month has."
        record.error("day_of_month", "invalid_value", message, "Use 1 to 28, or 'last'.")
    return text.lower()


def _timezone(record: Record, text: str) -> str:
    if text.lower() not in _timezones():
        remedy = suggestion(text, _timezones().values(), "Use an IANA name such as Europe/Paris.")
        record.error("timezone", "invalid_value", f"{quoted(text)} is not a time zone.", remedy)
    return _timezones().get(text.lower(), text)


@cache
def _timezones() -> dict[str, str]:
    return {name.lower(): name for name in zoneinfo.available_timezones()}


def _event(record: Record) -> EventTrigger:
    name = record.values.get("event_name", "")
    github = re.fullmatch(r"github\.(\w+)(\.\w+)?", name.lower())
    event = github[1] if github else ""
    if event and event not in grammar.GITHUB_EVENTS:
        message = f"The GitHub event {quoted(event)} is not one that starts workflows."
        remedy = suggestion(event, grammar.GITHUB_EVENTS, f"Use {either(grammar.GITHUB_EVENTS)}.")
        record.warn("event_name", "unknown_event", message, remedy)
    items = record.values.get("if")
    if items == []:
        record.error("if", "missing_field", "'if' is empty.", "Add a condition, or remove it.")
    if items and name and not event:
        message = f"Conditions test GitHub events, and {quoted(name)} is not one."
        remedy = "Use a name shaped github.<event> or github.<event>.<action>, or remove 'if'."
        record.error("event_name", "invalid_value", message, remedy)
    conditions = [read_predicate(item, event, record.report) for item in items or ()]
    overlap = record.values.get("overlap") or EventTrigger.overlap
    return EventTrigger(name, tuple(filter(None, conditions)), overlap, origin=record.origin)
