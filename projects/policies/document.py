"""YAML as plain text, lists and mappings, with the line of each value.

Every scalar stays the text that was typed; the schema decides what is a number or a switch.
"""

import re
from dataclasses import dataclass, field
from itertools import count

import yaml

from projects.policies.schema import SETTINGS_PATH
from projects.refusals import Unprocessable

MAX_BYTES = 65_536
MAX_DEPTH = 10
MAX_VALUES = 5_000
BAD_ESCAPE = "a backslash in double quotes spells no usable character. Use single quotes."

Location = tuple[str | int, ...]


class InvalidSettings(Unprocessable):
    def __init__(self, line: int | None, problem: str) -> None:
        place = f"{SETTINGS_PATH}, line {line}" if line else SETTINGS_PATH
        super().__init__("settings_invalid", f"{place}: {problem}", line=line)
        self.line = line
        self.problem = problem


@dataclass
class Document:
    data: dict[str, object] = field(default_factory=dict)
    lines: dict[Location, int] = field(default_factory=dict)

    def line_of(self, location: Location) -> int:
        while location and location not in self.lines:
            location = location[:-1]
        return self.lines.get(location, 1)


def key_name(key: yaml.Node) -> str:
    return str(key.value).strip().lower()


def is_null(node: yaml.Node) -> bool:
    plain = isinstance(node, yaml.ScalarNode) and node.style is None
    return plain and node.value.lower() in {"", "~", "null"}


def compose(text: str) -> yaml.MappingNode | None:
    try:
        _screen(text)
        root: yaml.Node | None = yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise InvalidSettings(
            mark.line + 1 if mark else None,
            f"this is not valid YAML ({', '.join(filter(None, [error.context, error.problem]))}). "
            "Indent with spaces (no tabs or no-break spaces), close every bracket, "
            "and quote text that holds punctuation.",
        ) from error
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InvalidSettings(line, "remove the control character on this line.") from error
    except (ValueError, OverflowError) as error:
        raise InvalidSettings(None, BAD_ESCAPE) from error
    if root is None or is_null(root):
        return None
    if not isinstance(root, yaml.MappingNode):
        raise InvalidSettings(
            root.start_mark.line + 1, "write settings as `key: value`, such as `setup: [npm ci]`."
        )
    return root


def _screen(text: str) -> None:
    """Refuse what the composer would drop silently, or recurse on without limit."""
    depth = 0
    for event in yaml.parse(text, yaml.BaseLoader):
        line = event.start_mark.line + 1 if event.start_mark else None
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise InvalidSettings(line, f"nest at most {MAX_DEPTH} levels deep.")
        if getattr(event, "tag", None):
            raise InvalidSettings(line, "YAML reads a leading ! as a tag. Put the text in quotes.")
        if isinstance(event, yaml.ScalarEvent) and re.search("[\0\ud800-\udfff]", event.value):
            raise InvalidSettings(line, BAD_ESCAPE)


def load(text: str) -> Document:
    """Keys are lower-cased, and a key with no value counts as absent."""
    document = Document()
    values = count(1)

    def convert(node: yaml.Node, location: Location) -> object:
        if next(values) > MAX_VALUES or len(location) > MAX_DEPTH:
            raise InvalidSettings(
                document.line_of(location[:1]),
                f"with aliases expanded, the limit is {MAX_VALUES:,} values and {MAX_DEPTH} "
                "levels. Use fewer.",
            )
        if isinstance(node, yaml.MappingNode):
            return entries(node, location)
        if isinstance(node, yaml.SequenceNode):
            for index, item in enumerate(node.value):
                document.lines[*location, index] = item.start_mark.line + 1
            return [convert(item, (*location, index)) for index, item in enumerate(node.value)]
        return node.value

    def entries(node: yaml.MappingNode, location: Location) -> dict[str, object]:
        found = {}
        for key, value in node.value:
            here = (*location, _checked_name(key))
            line = key.start_mark.line + 1
            if here in document.lines:
                raise InvalidSettings(
                    line, f"`{key.value}` is already set on line {document.lines[here]}. Keep one."
                )
            document.lines[here] = line
            converted = convert(value, here)
            if not is_null(value):
                found[key_name(key)] = converted
        return found

    if root := compose(text):
        document.data = entries(root, ())
    return document


def _checked_name(key: yaml.Node) -> str:
    line = key.start_mark.line + 1
    if not isinstance(key, yaml.ScalarNode):
        raise InvalidSettings(line, "a key must be a plain name. Put text with braces in quotes.")
    if key.value == "<<":
        raise InvalidSettings(line, "merge keys (<<) are not read. Write the keys out.")
    if key.value.isdigit():
        # Inside braces, `tokens_per_run: 500,000` is the number 500 and a key named 000.
        raise InvalidSettings(
            line, f"`{key.value}` reads as a key. Write numbers without commas: 500000 or 2.50."
        )
    return key_name(key)
