"""The settings file as plain text, lists and mappings, and the change of one value in it.

Every scalar stays the text that was typed; the schema decides what is a number or a switch.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, field

from projects.base.yaml import CannotEdit, Data, Source, retyped
from projects.base.yaml.problems import Abandoned, Report
from projects.base.yaml.reading import Dialect, Mapping, Scalar, Sequence, Value, parse
from projects.refusals import Conflict, Unprocessable
from projects.settings.schema import SETTINGS_PATH

MAX_BYTES = 65_536
DIALECT = Dialect(
    fold=lambda key: key.strip().lower(),
    is_lenient=True,
    writes_block_lists=True,
    rescues_comments=True,
)

_NULL = re.compile(r"^(~|null)", re.MULTILINE | re.IGNORECASE)

Location = tuple[str | int, ...]


class InvalidSettings(Unprocessable):
    def __init__(self, line: int | None, problem: str) -> None:
        place = f"{SETTINGS_PATH}, line {line}" if line else SETTINGS_PATH
        super().__init__("settings_invalid", f"{place}: {problem}", line=line)
        self.line = line


@dataclass
class Document:
    data: dict[str, object] = field(default_factory=dict)
    lines: dict[Location, int] = field(default_factory=dict)

    def line_of(self, location: Location) -> int:
        while location and location not in self.lines:
            location = location[:-1]
        return self.lines.get(location, 1)


def load(text: str) -> Document:
    """Keys are lower-cased, and a key with no value counts as absent."""
    document = Document()

    def convert(value: Value, location: Location) -> object:
        if isinstance(value, Mapping):
            return entries(value, location)
        if isinstance(value, Sequence):
            for index, item in enumerate(value.items):
                document.lines[*location, index] = item.position.line
            return [convert(item, (*location, index)) for index, item in enumerate(value.items)]
        return _checked_text(value)

    def entries(mapping: Mapping, location: Location) -> dict[str, object]:
        found = {}
        for key, value in mapping.pairs:
            name = _checked_name(key)
            document.lines[*location, name] = key.position.line
            if not (isinstance(value, Scalar) and value.is_plain and value.is_empty):
                found[name] = convert(value, (*location, name))
        return found

    if root := _root(text):
        document.data = entries(root, ())
    return document


def with_value(text: str, keys: tuple[str, ...], value: Data) -> str:
    """`text` with the setting at `keys` changed, and the rest as it was. None unsets it."""
    try:
        # An edit needs a mapping to go into.
        lines = [*_NULL.sub("", text.removeprefix("\ufeff")).splitlines(), f"{keys[0]}:", ""]
        source = Source(text if _root(text) else retyped(text, "\n".join(lines)), DIALECT)
        path = keys
        while path[1:] and not isinstance(source.get(path[:-1]), dict):
            path, value = path[:-1], {path[-1]: value}
        source.set(path, value)
    except CannotEdit:
        raise Conflict(
            "settings_not_editable",
            f"`{'.'.join(keys)}` cannot be changed without disturbing the rest of "
            f"{SETTINGS_PATH}, as when it shares an anchor. Edit the file by hand.",
        ) from None
    return source.text


def _root(text: str) -> Mapping | None:
    report = Report()
    with suppress(Abandoned):
        root = parse(text, report, DIALECT)
    if report.problems:
        first = report.problems[0]
        raise InvalidSettings(first.line, f"{first.message} {first.remedy}")
    if root is not None and not isinstance(root, Mapping):
        problem = "write settings as `key: value`, such as `setup: [npm ci]`."
        raise InvalidSettings(root.position.line, problem)
    return root


def _checked_text(scalar: Scalar) -> str:
    if re.search("[\0\ud800-\udfff]", scalar.text):
        problem = "a backslash in double quotes spells no usable character. Use single quotes."
        raise InvalidSettings(scalar.position.line, problem)
    return scalar.text


def _checked_name(key: Scalar) -> str:
    if key.text.isdigit():
        # Inside braces, `tokens_per_run: 500,000` is the number 500 and a key named 000.
        problem = f"`{key.text}` reads as a key. Write numbers without commas: 500000 or 2.50."
        raise InvalidSettings(key.position.line, problem)
    return DIALECT.fold(_checked_text(key))
