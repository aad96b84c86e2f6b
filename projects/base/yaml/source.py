"""YAML text that is changed by path, and read again after each change to prove its meaning."""

import copy
import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any

from projects.base.yaml import reading
from projects.base.yaml.problems import Abandoned, Report, quoted
from projects.base.yaml.reading import DEFAULT_DIALECT, LINE_END, MAX_DOCUMENT_CHARACTERS, Dialect
from projects.base.yaml.spans import Entry, Shape, Span, read_spans
from projects.base.yaml.spelling import Data, Manner, inline
from projects.base.yaml.splices import Splice, Splicer

BOM = "\ufeff"
Path = tuple[str | int, ...]
Plan = Callable[[Splicer], list[Splice] | None]


class CannotEdit(Exception):
    """The change was not made, for a reason that a person can act on."""


class Source:
    def __init__(self, text: str, dialect: Dialect = DEFAULT_DIALECT) -> None:
        self._dialect = dialect
        self.data = self._read(text)
        self._bom = BOM if text.startswith(BOM) else ""
        self._newline = _usual_newline(text)
        self._added_newline = "" if text.endswith(("\n", "\r")) else self._newline
        self._body = text.removeprefix(BOM) + self._added_newline
        self._root = read_spans(self._body, dialect)

    @property
    def text(self) -> str:
        return self._bom + self._body.removesuffix(self._added_newline)

    def get(self, path: Path) -> Any:
        """Text, a list or a mapping with folded keys; "" for what is empty or missing."""
        try:
            return self._at(self.data, path)
        except (LookupError, TypeError):
            return ""

    def line(self, path: Path) -> str:
        """The text at a path as the loader reads an id; "" for anything but text."""
        value = self.get(path)
        return value.strip() if isinstance(value, str) else ""

    def count(self, path: Path) -> int:
        value = self.get(path)
        return len(value) if isinstance(value, list) else 0

    def set(self, path: Path, value: Data, order: Iterable[str] = ()) -> None:
        """A new key goes after those that come before it in ``order``."""
        if self.get(path) == self._plain(value):
            return
        if isinstance(value, list) and value and self._is_written_list(path):
            self._set_items(path, value)
            return
        parent, key = self._span(path[:-1]), path[-1]
        if self._index(parent, key) is not None:
            self.set_all([path], value)
            return
        if parent.shape is not Shape.MAPPING or not isinstance(key, str):
            raise CannotEdit("This part is not a mapping of keys to values. Fix it in the YAML.")
        intended = self._with(lambda data: self._put(data, [path], value))
        index = self._place_for(key, parent, list(order))
        self._commit(intended, [path], lambda splicer: splicer.insert(parent, index, key, value))

    def set_all(self, paths: list[Path], value: Data) -> None:
        """Replace several values at once, which may be an anchor and its aliases."""
        places = [self._entry(path) for path in paths]
        intended = self._with(lambda data: self._put(data, paths, value))
        plans: list[Plan] = [
            lambda splicer: [each for place in places for each in splicer.replace(*place, value)]
        ]
        if len(places) == 1 and isinstance(value, str):
            plans.insert(0, lambda splicer: splicer.reword(places[0][1].value, value))
        self._commit(intended, paths, *plans)

    def add(self, path: Path, value: Data, after: int = -1, order: Iterable[str] = ()) -> int:
        """Add an item to a list, which is made if need be, and return its index."""
        if not self.get(path) and not self._holds_comments(path):
            self.set(path, [value], order)
            return 0
        index = self.count(path) if after < 0 else after + 1
        self._insert(path, index, value)
        return index

    def remove(self, path: Path) -> None:
        holder, step = self.get(path[:-1]), self._folded(path[-1])
        if isinstance(step, str) and not (isinstance(holder, dict) and step in holder):
            return
        parent, entry = self._entry(path)
        if len(parent.entries) == 1 and not parent.is_flow and path[:-1]:
            self.set_all([path[:-1]], [] if parent.shape is Shape.LIST else {})
            return
        index = parent.entries.index(entry)
        intended = self._with(lambda data: self._at(data, path[:-1]).pop(step))
        self._commit(intended, [path], lambda splicer: splicer.remove(parent, index))

    def enlist(self, key: str, new_key: str) -> None:
        """Turn the root's ``key: value`` into ``new_key: [value]``."""
        _, entry = self._entry((key,))
        old, new = self._folded(key), self._folded(new_key)
        intended = self._with(lambda data: data.update({new: [data.pop(old)]}))
        self._commit(intended, [(key,)], lambda splicer: splicer.enlist(entry, new_key))

    def _insert(self, path: Path, index: int, value: Data) -> None:
        parent = self._span(path)
        if parent.shape is not Shape.LIST:
            raise CannotEdit(f"'{path[-1]}' is not a list. Fix it in the YAML.")
        intended = self._with(lambda data: self._at(data, path).insert(index, self._plain(value)))
        self._commit(intended, [path], lambda splicer: splicer.insert(parent, index, None, value))

    def _holds_comments(self, path: Path) -> bool:
        """Whether an empty list has comments between its brackets."""
        span = self._span(path) if self.get(path) == [] else None
        return span is not None and "#" in self._body[span.start : span.end]

    def _is_written_list(self, path: Path) -> bool:
        with suppress(CannotEdit):
            return self._span(path).shape is Shape.LIST and self.count(path) > 0
        return False

    def _set_items(self, path: Path, items: list[Data]) -> None:
        """Item by item, so that those which stay keep their quotes and comments."""
        old, new = (list(map(repr, each)) for each in (self.get(path), self._plain(items)))
        for _, start, end, first, last in reversed(SequenceMatcher(None, old, new).get_opcodes()):
            for index in reversed(range(start + last - first, end)):
                self.remove((*path, index))
            for index, item in enumerate(items[first:last], start):
                if index < end:
                    self.set((*path, index), item)
                else:
                    self._insert(path, index, item)

    def _span(self, path: Path) -> Span:
        span = self._entry(path)[1].value if path else self._root
        if span.shape is Shape.ALIAS:
            raise _shared(span.anchor)
        return span

    def _entry(self, path: Path) -> tuple[Span, Entry]:
        parent = self._span(path[:-1])
        index = self._index(parent, path[-1])
        if index is None:
            raise self._why_not([path])
        return parent, parent.entries[index]

    def _index(self, parent: Span, step: str | int) -> int | None:
        """The place of an item or a key. Keys match in any spelling that the reader accepts."""
        if isinstance(step, int):
            return step if parent.shape is Shape.LIST and step < len(parent.entries) else None
        keys = [entry.key and self._folded(entry.key.text) for entry in parent.entries]
        return keys.index(name) if (name := self._folded(step)) in keys else None

    def _place_for(self, key: str, parent: Span, order: list[str]) -> int:
        earlier = order[: order.index(key)] if key in order else []
        places = [at + 1 for name in earlier if (at := self._index(parent, name)) is not None]
        return max(places, default=len(parent.entries))

    def _with(self, change: Callable[[Any], object]) -> dict[str, Any]:
        intended = copy.deepcopy(self.data)
        change(intended)
        return intended

    def _commit(self, intended: dict[str, Any], paths: list[Path], *plans: Plan) -> None:
        """Take the first way of writing the change that reads back as intended."""
        dialect = self._dialect
        for is_cautious in (False, True):
            manner = Manner(is_cautious=is_cautious, writes_block_lists=dialect.writes_block_lists)
            splicer = Splicer(self._body, self._newline, manner)
            for splices in filter(None, (plan(splicer) for plan in plans)):
                if dialect.rescues_comments:
                    splices[:0] = splicer.rescue_comments(self._root, splices)
                body = splicer.apply(splices)
                if len(body) > MAX_DOCUMENT_CHARACTERS:
                    limit = f"{MAX_DOCUMENT_CHARACTERS:,} characters"
                    raise CannotEdit(f"This would make the file longer than {limit}.")
                with suppress(CannotEdit):
                    if self._read(body) == intended:
                        self._body, self.data = body, intended
                        self._root = read_spans(body, dialect)
                        return
        raise self._why_not(paths)

    def _why_not(self, paths: list[Path]) -> CannotEdit:
        aliased = {span.anchor for span in self._root.walk() if span.shape is Shape.ALIAS}
        for path in paths:
            for span in self._touched(path):
                if span.anchor in aliased:
                    return _shared(span.anchor)
        return CannotEdit("This part is written in a way that only the YAML tab can change safely.")

    def _touched(self, path: Path) -> Iterable[Span]:
        """The values above and below a path or, for an inherited key, what it is merged from."""
        span = self._root
        for step in path:
            yield span
            if (index := self._index(span, step)) is None:
                index = self._index(span, "<<")
                yield from () if index is None else span.entries[index].value.walk()
                return
            span = span.entries[index].value
        yield from (each for each in span.walk() if each.shape is not Shape.ALIAS)

    def _read(self, text: str) -> dict[str, Any]:
        report = Report()
        with suppress(Abandoned):
            root = reading.parse(text, report, self._dialect)
        if report.problems:
            raise CannotEdit(f"Fix the YAML first. {report.problems[0]}")
        if not isinstance(root, reading.Mapping):
            raise CannotEdit("Fix the YAML first. It must be a mapping of keys to values.")
        data: dict[str, Any] = self._data(root)
        return data

    def _data(self, value: reading.Value) -> Any:
        match value:
            case reading.Mapping():
                return {self._folded(key.text): self._data(each) for key, each in value.pairs}
            case reading.Sequence():
                return [self._data(each) for each in value.items]
        # Whether a block of text ends with a line end is a matter of style.
        return "" if value.is_empty else value.text.rstrip("\n")

    def _plain(self, value: Data) -> Any:
        """A new value as ``_data`` will read it back."""
        match value:
            case dict():
                return {self._folded(key): self._plain(each) for key, each in value.items()}
            case list():
                return [self._plain(each) for each in value]
            case str():
                return value.rstrip("\n") if value.strip() else ""
        return "" if value is None else inline(value, Manner())

    def _folded(self, step: str | int) -> str | int:
        return self._dialect.fold(step) if isinstance(step, str) else step

    def _at(self, data: Any, path: Path) -> Any:
        for step in path:
            if isinstance(data, str):
                raise TypeError("Text has no parts.")
            data = data[self._folded(step)]
        return data

    def _put(self, data: Any, paths: list[Path], value: Data) -> None:
        for path in paths:
            self._at(data, path[:-1])[self._folded(path[-1])] = self._plain(value)


def retyped(old: str, typed: str) -> str:
    """Text from a browser, with the BOM and the line ends of the text that it replaces."""
    body = old.removeprefix(BOM)
    lines = LINE_END.split(typed.removeprefix(BOM))
    if lines == LINE_END.split(body):
        return old
    ends: dict[str, list[str]] = {}
    for line, end in reversed(re.findall(rf"(?<![^\r\n])([^\r\n]*)({LINE_END.pattern})", body)):
        ends.setdefault(line, []).append(end)
    usual = _usual_newline(body)
    ended = [line + (ends.get(line) or [usual]).pop() for line in lines[:-1]]
    return "".join([BOM if old.startswith(BOM) else "", *ended, lines[-1]])


def _usual_newline(text: str) -> str:
    ends: list[str] = LINE_END.findall(text) or ["\n"]
    return Counter(ends).most_common(1)[0][0]


def _shared(anchor: str) -> CannotEdit:
    return CannotEdit(
        f"This part is shared through the anchor {quoted('&' + anchor)}, so the change could mean "
        "one place or all of them. Make it in the YAML tab."
    )
