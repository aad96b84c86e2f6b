"""The one check of a value against its declaration, wherever the value comes from."""

import math
import re
from collections.abc import Iterable, Mapping
from urllib.parse import urlsplit

from projects.base.yaml.problems import either, quoted, suggestion
from workflows.language.context_grammar import MAX_VALUE_CHARACTERS
from workflows.language.model import Input
from workflows.language.reading.records import BOOLEANS

Scalar = str | int | float | bool

NUMBER = re.compile(r"[-+]?([0-9]{1,18}(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,3})?")
# What a database, or UTF-8 itself, cannot store.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class InvalidValue(ValueError):
    """The message says what the value must be."""


class InvalidInputs(ValueError):
    def __init__(self, errors: dict[str, str]) -> None:
        super().__init__(" ".join(errors.values()))
        self.errors = errors
        """A sentence for each key."""


def resolve_inputs(declared: Iterable[Input], given: Mapping[str, object]) -> dict[str, Scalar]:
    """Typed values, with defaults. One that is blank counts as not given."""
    inputs = {each.key: each for each in declared}
    known = f"It takes {either(inputs)}." if inputs else "It takes no inputs."
    errors = {
        key: f"The workflow has no input {quoted(key)}. {suggestion(key, inputs, known)}"
        for key in [key for key in given if key not in inputs][:5]
    }
    values = {}
    for key, each in inputs.items():
        value = each.default if is_blank(given.get(key)) else given[key]
        try:
            if not is_blank(value):
                values[key] = typed(each, value)
            elif each.required:
                raise InvalidValue("is required")
        except InvalidValue as error:
            errors[key] = f"The input {quoted(key)} {error}."
    if errors:
        raise InvalidInputs(errors)
    return values


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def typed(declared: Input, value: object) -> Scalar:
    """A value from JSON, or as a person types it, in its declared type."""
    if not isinstance(value, str | int | float):
        raise InvalidValue("must be a single value")
    text = str(value).lower() if isinstance(value, bool) else str(value)
    text = text.replace("\r\n", "\n").strip()
    if len(text) > MAX_VALUE_CHARACTERS:
        raise InvalidValue(f"can have {MAX_VALUE_CHARACTERS:,} characters at most")
    if UNSTORABLE.search(text):
        raise InvalidValue("holds a character that is not text")
    match declared.type:
        case "number":
            return number(text)
        case "boolean":
            return boolean(text)
        case "select":
            return _option(declared.options, text)
        case "url":
            return web_address(text)
    return text


def number(text: str) -> int | float:
    if not (NUMBER.fullmatch(text) and math.isfinite(float(text))):
        raise InvalidValue(f"must be a number, not {quoted(text)}")
    return int(text) if text.lstrip("+-").isdigit() else float(text)


def boolean(text: str) -> bool:
    words = {**BOOLEANS, "1": True, "0": False}
    if text.lower() not in words:
        raise InvalidValue(f"must be true or false, not {quoted(text)}")
    return words[text.lower()]


def web_address(text: str) -> str:
    refusal = InvalidValue(f"must be an http or https address, not {quoted(text)}")
    try:
        parts = urlsplit(text)
    except ValueError as error:
        raise refusal from error
    if parts.scheme not in ("http", "https") or not parts.hostname or re.search(r"\s", text):
        raise refusal
    return text


def _option(options: tuple[str, ...], text: str) -> str:
    by_case = {option.casefold(): option for option in options}
    if text.casefold() not in by_case:
        raise InvalidValue(f"must be {either(map(quoted, options))}, not {quoted(text)}")
    return text if text in options else by_case[text.casefold()]
