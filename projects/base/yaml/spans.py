"""Where each value of a YAML document is written, as offsets into its text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

import yaml

from projects.base.yaml.reading import Dialect

GAP = re.compile(r"(?:\s|#[^\r\n]*)*+")
PROPERTIES = re.compile(r"(?:[&!]\S*(?:\s|#[^\r\n]*)*+)*+")
COLON = re.compile(r"[ \t]*:|")


class Shape(Enum):
    SCALAR = auto()
    ALIAS = auto()
    LIST = auto()
    MAPPING = auto()


@dataclass
class Span:
    shape: Shape
    start: int
    """After any anchor or tag, so that these outlive a change of the value."""
    end: int
    """After its last visible character."""
    text: str = ""
    style: str = ""
    """A scalar's quote or block indicator."""
    anchor: str = ""
    is_flow: bool = False
    entries: list["Entry"] = field(default_factory=list)

    @property
    def is_block_text(self) -> bool:
        return self.style in ("|", ">")

    @property
    def is_block_collection(self) -> bool:
        return bool(self.entries) and not self.is_flow

    def walk(self) -> Iterator["Span"]:
        yield self
        for entry in self.entries:
            yield from entry.value.walk()


@dataclass
class Entry:
    """A key with its value, or a list item with its dash."""

    start: int
    opening_end: int
    """After the colon or the dash."""
    value: Span
    key: Span | None = None

    @property
    def end(self) -> int:
        return self.value.end


def read_spans(text: str, dialect: Dialect) -> Span:
    """The root of a text that the loader has already accepted as YAML."""
    events = dialect.events(text)
    roots = (
        _span(text, next(events), events)
        for event in events
        if isinstance(event, yaml.DocumentStartEvent)
    )
    return next(root for root in roots if root.shape is Shape.MAPPING)


def comments(text: str, root: Span) -> list[re.Match[str]]:
    """What begins with # outside every key and scalar."""
    keys = [entry.key for span in root.walk() for entry in span.entries if entry.key]
    outside = list(text)
    for span in [*keys, *root.walk()]:
        if span.shape is Shape.SCALAR:
            outside[span.start : span.end] = " " * (span.end - span.start)
    return list(re.finditer(r"#[^\r\n]*", "".join(outside)))


def skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at


def _span(text: str, event: Any, events: Iterator[Any]) -> Span:
    start, end, anchor = event.start_mark.index, event.end_mark.index, event.anchor or ""
    if isinstance(event, yaml.AliasEvent):
        return Span(Shape.ALIAS, start, end, anchor=anchor)
    if event.anchor or event.tag:
        start = min(skip(PROPERTIES, text, start), end)
    if isinstance(event, yaml.ScalarEvent):
        end = start + len(text[start:end].rstrip(" \t\r\n"))
        return Span(Shape.SCALAR, start, end, event.value, event.style or "", anchor)
    shape = Shape.LIST if isinstance(event, yaml.SequenceStartEvent) else Shape.MAPPING
    span = Span(shape, start, start, anchor=anchor, is_flow=bool(event.flow_style))
    while not isinstance(child := next(events), yaml.CollectionEndEvent):
        span.entries.append(_entry(text, span, child, events))
        span.end = span.entries[-1].end
    if span.is_flow:
        span.end = child.end_mark.index  # type: ignore[union-attr]
    return span


def _entry(text: str, parent: Span, event: Any, events: Iterator[Any]) -> Entry:
    start, first = event.start_mark.index, _span(text, event, events)
    if parent.shape is Shape.MAPPING:
        colon_end, value = skip(COLON, text, first.end), _span(text, next(events), events)
        if value.start == value.end and not value.anchor:
            value.start = value.end = colon_end
        return Entry(start, colon_end, value, first)
    if parent.is_flow:
        return Entry(start, start, first)
    dash = skip(GAP, text, parent.end)
    return Entry(dash, dash + 1, first)
