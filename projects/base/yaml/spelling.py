"""Writes YAML: new values in the manner of their neighbours, and whole documents."""

import json
import re
import textwrap
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, NamedTuple

import yaml

Data = str | bool | int | Decimal | list["Data"] | dict[str, "Data"] | None

WIDTH = 100
# YAML forbids these, or takes them for line ends, unless they are escaped.
NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
NOT_PLAIN = re.compile(r"^[^\w./(]|^\d|: | #|[\s:]$|[\n\t]")
NOT_PLAIN_IN_FLOW = re.compile(r"[,\[\]{}:?]")


class Written(NamedTuple):
    head: str
    """What stands on the line of the key or the dash."""
    body: tuple[str, ...] = ()
    """The lines below that, indented."""


@dataclass(frozen=True)
class Manner:
    is_flow: bool = False
    style: str = ""
    """The quote or block indicator to use where the text allows it."""
    padding: str = " "
    """What stands inside the braces of a flow mapping."""
    indent: int = 2
    """The column of the lines below."""
    is_cautious: bool = False
    """Double quotes for all text, which mean the same wherever they stand."""
    writes_block_lists: bool = False


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        """Indent list items under their key, as people do."""
        super().increase_indent(flow, indentless=False)

    def represent_text(self, text: str) -> yaml.ScalarNode:
        style = '"' if NEEDS_ESCAPE.search(text) else "|" if "\n" in text else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)


def dump(data: dict[str, Any], width: int = WIDTH) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=width)


def write(value: Data, manner: Manner) -> Written:
    if manner.is_flow or not value:
        return Written(inline(value, manner))
    if isinstance(value, dict):
        return Written("", tuple(line for pair in value.items() for line in entry(*pair, manner)))
    if isinstance(value, list) and (manner.writes_block_lists or isinstance(value[0], dict)):
        return Written("", tuple(line for each in value for line in item(each, manner)))
    if isinstance(value, str) and _suits_block(value, manner):
        return _block_text(value, manner)
    return Written(inline(value, manner))


def entry(key: str, value: Data, manner: Manner) -> list[str]:
    """The lines of a key and its value in a block mapping."""
    head, body = write(value, replace(manner, indent=manner.indent + 2))
    return [f"{' ' * manner.indent}{key}: {head}".rstrip(), *body]


def item(value: Data, manner: Manner, offset: int = 2) -> list[str]:
    """The lines of an item of a block list, whose content stands ``offset`` after the dash."""
    head, body = write(value, replace(manner, indent=manner.indent + offset))
    first, *rest = (head, *body) if head else body
    return [f"{' ' * manner.indent}{'-'.ljust(offset)}{first.lstrip()}", *rest]


def inline(value: Data, manner: Manner) -> str:
    inside = replace(manner, is_flow=True)
    match value:
        case list():
            return f"[{', '.join(inline(each, inside) for each in value)}]"
        case dict():
            pairs = ", ".join(f"{key}: {inline(each, inside)}" for key, each in value.items())
            return f"{{{manner.padding}{pairs}{manner.padding}}}" if pairs else "{}"
        case str():
            return _text(value, manner)
        case Decimal():
            return f"{value.normalize():f}"
    return json.dumps(value)


def _text(text: str, manner: Manner) -> str:
    if not (manner.is_cautious or NEEDS_ESCAPE.search(text) or "\n" in text):
        if manner.style == "'":
            return "'{}'".format(text.replace("'", "''"))
        if manner.style != '"' and _is_plain(text, manner.is_flow):
            return text
    quoted = json.dumps(text, ensure_ascii=False)
    return NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted)


def _is_plain(text: str, is_flow: bool) -> bool:
    """Our loader reads ``no`` as text, but the user's other tools may not."""
    if NOT_PLAIN.search(text) or (is_flow and NOT_PLAIN_IN_FLOW.search(text)):
        return False
    tag: str = yaml.resolver.Resolver().resolve(yaml.ScalarNode, text, (True, False))  # type: ignore[no-untyped-call]
    return tag.endswith(":str")


def _suits_block(text: str, manner: Manner) -> bool:
    if manner.is_cautious or NEEDS_ESCAPE.search(text) or text != text.strip():
        return False
    return "\n" in text or manner.style in ("|", ">")


def _block_text(text: str, manner: Manner) -> Written:
    margin = " " * manner.indent
    if manner.style == ">" and "\n" not in text:
        width = max(WIDTH - manner.indent, 40)
        lines = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
        return Written(">-", tuple(margin + line for line in lines))
    return Written("|", tuple(line and margin + line for line in text.split("\n")))
