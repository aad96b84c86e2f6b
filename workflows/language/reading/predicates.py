"""Reads the conditions of an event trigger."""

import re2

from projects.base.yaml.problems import Report, either, quoted, suggestion
from projects.base.yaml.reading import Mapping, Value
from workflows.language import trigger_grammar as grammar
from workflows.language.model import Predicate
from workflows.language.reading.records import Record, canonical


def read_predicate(value: Value, event: str, report: Report) -> Predicate | None:
    """``event`` is the GitHub event that the condition will test, or "" if that is not known."""
    if not isinstance(value, Mapping) or len(value.pairs) != 1:
        remedy = "Write one to a list item, such as '- has_label: {label: bug}'."
        report.error(value.position, "wrong_type", "A condition has exactly one key.", remedy)
        return None
    [(key, argument)] = value.pairs
    name = canonical(key.text, grammar.PREDICATE_NAMES)
    if not name:
        known = f"Use {either(grammar.PREDICATE_NAMES)}."
        remedy = suggestion(key.text, grammar.PREDICATE_NAMES, known)
        message = f"There is no condition called {quoted(key.text)}."
        report.error(key.position, "unknown_predicate", message, remedy)
        return None
    if name in (grammar.ANY_OF.name, grammar.NOT.name):
        items = [argument] if name == grammar.NOT.name else _alternatives(value, report)
        operands = [read_predicate(item, event, report) for item in items]
        return Predicate(name, operands=tuple(filter(None, operands)))
    predicate_type = grammar.PREDICATE_TYPES[name]
    if event and event not in predicate_type.events:
        events = either(f"github.{event}" for event in predicate_type.events)
        message = f"'{name}' cannot test the event {quoted(event)}."
        report.error(key.position, "wrong_event", message, f"Use it with {events}.")
    record = Record(argument, predicate_type.fields, f"'{name}'", report)
    if "pattern" in record.values:
        _check_pattern(record)
    if name == "ref" and record.is_complete:
        _check_ref(record)
    return Predicate(name, **record.attributes)


def _alternatives(value: Mapping, report: Report) -> list[Value]:
    record = Record(value, {"or": grammar.ANY_OF}, "This condition", report)
    if record.values.get("or") == []:
        record.error("or", "missing_field", "'or' is empty.", "Add a condition, or remove it.")
    return list(record.values.get("or", ()))


def _check_pattern(record: Record) -> None:
    options = re2.Options()
    options.log_errors = False
    try:
        re2.compile(record.values["pattern"], options)
    except re2.error as error:
        reason = quoted(error.args[0].decode(errors="replace"))
        remedy = "Use RE2 syntax, which has no backreferences and no lookaround."
        record.error("pattern", "invalid_pattern", f"The pattern is refused: {reason}.", remedy)


def _check_ref(record: Record) -> None:
    ref = record.values["branch"]
    if not ref.startswith("refs/") and not "refs/".startswith(ref):
        message = f"A push names its full ref, so {quoted(ref)} never matches."
        record.warn("branch", "partial_ref", message, f"Write {quoted(f'refs/heads/{ref}')}.")
