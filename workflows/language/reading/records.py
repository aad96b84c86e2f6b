"""Reads a YAML mapping against a list of fields, converting each value as its field says."""

import re
from collections.abc import Iterable
from typing import Any

from projects.base.yaml.problems import Origin, Position, Report, either, quoted, suggestion
from projects.base.yaml.reading import Mapping, Scalar, Sequence, Value, fold, is_empty
from workflows.language.fields import Field, Kind

BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def canonical(word: str, names: Iterable[str]) -> str:
    """The name that this word is a spelling of, or ""."""
    folded = fold(word)
    return next((name for name in names if fold(name) == folded), "")


def peek(value: Value, name: str) -> str:
    """The text under one key, for when it decides how the rest is read."""
    for key, found in value.pairs if isinstance(value, Mapping) else ():
        if fold(key.text) == fold(name) and isinstance(found, Scalar) and not found.is_empty:
            return found.text.strip()
    return ""


class Record:
    """One mapping, read. A field that is wrong is reported, and left out of ``values``."""

    def __init__(
        self,
        value: Value,
        fields: dict[str, Field],
        subject: str,
        report: Report,
        node_id: str = "",
    ) -> None:
        self.fields = fields
        self.subject = subject
        self.report = report
        self.node_id = node_id[:1000]  # As typed, so it may be the very value that is too long.
        self.values: dict[str, Any] = {}
        self._positions: dict[str, Position] = {}
        self.origin = Origin(value.position, self._positions)
        if isinstance(value, Mapping):
            for key, item in value.pairs:
                self._read(key, item)
            self.require(*(name for name, field in fields.items() if field.required))
        else:
            example = ", ".join(f"{name}: ..." for name in list(fields)[:2])
            message = f"{subject} must be a mapping of keys to values."
            self.error("", "wrong_type", message, f"Write it as {{{example}}}.")

    def has(self, name: str) -> bool:
        """Whether the author gave this field a value, sound or not."""
        return name in self._positions

    @property
    def attributes(self) -> dict[str, Any]:
        return {self.fields[name].attribute: value for name, value in self.values.items()}

    @property
    def is_complete(self) -> bool:
        return all(name in self.values for name, field in self.fields.items() if field.required)

    def records(self, name: str) -> list["Record"]:
        """The items of a ``RECORDS`` field, each read against the field's parts."""
        parts, subject = self.fields[name].parts, f"This entry of '{name}'"
        return [
            Record(item, dict(parts), subject, self.report, self.node_id)
            for item in self.values.get(name, ())
        ]

    def require(self, *names: str) -> None:
        for name in names:
            if not self.has(name):
                field = self.fields[name]
                choices = f" Use {either(field.choices)}." if field.choices else ""
                remedy = f"Add it: {field.help[0].lower()}{field.help[1:]}{choices}"
                self.error(name, "missing_field", f"{self.subject} has no '{name}'.", remedy)

    def error(self, name: str, code: str, message: str, remedy: str) -> None:
        self.report.error(self.origin.of(name), code, message, remedy, self.node_id)

    def warn(self, name: str, code: str, message: str, remedy: str) -> None:
        self.report.warn(self.origin.of(name), code, message, remedy, self.node_id)

    def _read(self, key: Scalar, value: Value) -> None:
        name = canonical(key.text, self.fields)
        if not name:
            message = f"{self.subject} has the unknown key {quoted(key.text)}, which is ignored."
            remedy = suggestion(key.text, self.fields, "Remove it, or make it a comment.")
            self.report.warn(key.position, "unknown_key", message, remedy, self.node_id)
        elif not is_empty(value):
            self._positions[name] = value.position
            try:
                self.values[name] = convert(self.fields[name], value)
            except Invalid as invalid:
                self.report.error(*invalid.problem, self.node_id)


class Invalid(Exception):
    def __init__(self, value: Value, code: str, message: str, remedy: str) -> None:
        super().__init__(message)
        self.problem = value.position, code, message, remedy


def convert(field: Field, value: Value) -> Any:
    match field.kind:
        case Kind.MAPPING:
            return value
        case Kind.DATA:
            return _data(field, value)
        case Kind.LIST | Kind.RECORDS:
            return _items(field, value)
        case Kind.VERDICTS:
            return tuple(_line(field, item, 200).lower() for item in _items(field, value))
        case Kind.PATHS:
            return tuple(_path(field, item) for item in _items(field, value))
        case Kind.GLOBS:
            return tuple(_glob(field, item) for item in _items(field, value))
        case Kind.NAMES:
            # One name needs no brackets.
            items = [value] if isinstance(value, Scalar) else _items(field, value)
            return tuple(_line(field, item, 200) for item in items)
        case Kind.TEXT:
            return _text(field, value, field.limit)
        case Kind.LINE | Kind.NODE_ID:
            return _line(field, value, field.limit)
        case Kind.VERDICT:
            return _line(field, value, field.limit).lower()
        case Kind.CHOICE:
            return _choice(field, value)
        case Kind.BOOLEAN | Kind.SWITCH:
            return _boolean(field, value)
        case Kind.INTEGER:
            return _integer(field, value)


def _items(field: Field, value: Value) -> list[Value]:
    if not isinstance(value, Sequence):
        remedy = "Put each item on a line of its own, after '- '."
        raise Invalid(value, "wrong_type", f"'{field.name}' must be a list.", remedy)
    if len(value.items) > field.limit:
        message = f"'{field.name}' has {len(value.items):,} items; the limit is {field.limit:,}."
        raise Invalid(value, "too_many", message, "Remove some.")
    return value.items


def _data(field: Field, value: Value) -> Any:
    if not isinstance(value, Mapping):
        remedy = "Put each on a line of its own, as name: value."
        raise Invalid(value, "wrong_type", f"'{field.name}' must be a mapping.", remedy)
    return _nested(field, value) or None


def _nested(field: Field, value: Value) -> Any:
    """Scalars stay text. Unlike a field, a quoted blank is a value here, such as an empty file."""
    match value:
        case Mapping():
            return {
                key.text: _nested(field, item)
                for key, item in value.pairs
                if not (isinstance(item, Scalar) and item.is_plain and item.is_empty)
            }
        case Sequence():
            return [_nested(field, item) for item in value.items]
    return value.text if value.is_empty else _text(field, value, field.limit)


def _text(field: Field, value: Value, limit: int) -> str:
    if not isinstance(value, Scalar) or value.is_empty:
        remedy = "Write a value, in quotes if it holds ': ' or starts with '{' or '['."
        raise Invalid(value, "wrong_type", f"'{field.name}' takes text here.", remedy)
    if len(value.text) > limit:
        message = f"'{field.name}' has {len(value.text):,} characters; the limit is {limit:,}."
        raise Invalid(value, "too_long", message, "Shorten it.")
    if found := CONTROL_CHARACTER.search(value.text):
        message = f"'{field.name}' holds the control character U+{ord(found[0]):04X}."
        remedy = "Use single quotes, in which a backslash is an ordinary character."
        raise Invalid(value, "invalid_character", message, remedy)
    return value.text


def _line(field: Field, value: Value, limit: int) -> str:
    text = _text(field, value, limit).strip()
    if len(text.splitlines()) > 1:
        message = f"'{field.name}' must be one line."
        raise Invalid(value, "invalid_value", message, "Remove the line break.")
    return text


def _path(field: Field, value: Value) -> str:
    written = _line(field, value, 1_024)
    path = written.replace("\\", "/").removeprefix("./")
    if not is_exact_path(path):
        message = f"{quoted(written)} is not the exact path of a file in the repository."
        remedy = "Name one file from the project's folder, such as reports/summary.md."
        raise Invalid(value, "invalid_path", message, remedy)
    return path


def is_exact_path(path: str) -> bool:
    """Whether it can name one file below the project's folder."""
    names = path.lower().split("/")
    is_too_long = len(path) > 1_024 or any(len(name.encode()) > 255 for name in names)
    is_outside = {"", ".", "..", ".git"} & {name.strip() for name in names}
    return not (is_too_long or is_outside or re.search(r"[*?]|^[A-Za-z]:", path))


def _glob(field: Field, value: Value) -> str:
    written = _line(field, value, 1_024)
    pattern = written.replace("\\", "/").removeprefix("./")
    names = {*pattern.lower().removesuffix("/").split("/")}
    if re.search(r"^!|^[A-Za-z]:|\{.*,.*\}", pattern) or {"", ".", "..", ".git"} & names:
        message = f"{quoted(written)} is not a pattern for files in the repository."
        remedy = "Start at the root and use only *, ? and **, as in docs/ or src/**/*.py."
        raise Invalid(value, "invalid_path", message, remedy)
    return pattern


def _choice(field: Field, value: Value) -> str:
    text = _line(field, value, field.limit)
    if choice := canonical(text, field.choices):
        return choice
    remedy = suggestion(text, field.choices, f"Use {either(field.choices)}.")
    raise Invalid(value, "invalid_value", f"'{field.name}' cannot be {quoted(text)}.", remedy)


def _boolean(field: Field, value: Value) -> bool:
    text = _line(field, value, field.limit)
    if text.lower() not in BOOLEANS:
        message = f"'{field.name}' cannot be {quoted(text)}."
        raise Invalid(value, "invalid_value", message, "Use true or false.")
    return BOOLEANS[text.lower()]


def _integer(field: Field, value: Value) -> int:
    text = _line(field, value, field.limit)
    if not re.fullmatch(r"[-+]?[0-9]{1,9}", text):
        message = f"'{field.name}' cannot be {quoted(text)}."
        raise Invalid(value, "invalid_value", message, "Use a whole number of up to nine digits.")
    if field.bounds and not field.bounds[0] <= int(text) <= field.bounds[1]:
        remedy = "Use a number from {:,} to {:,}.".format(*field.bounds)
        raise Invalid(value, "invalid_value", f"'{field.name}' cannot be {text}.", remedy)
    return int(text)
