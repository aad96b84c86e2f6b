"""Works out what to cut and paste for one change. ``source`` checks the result."""

import re
from dataclasses import replace
from typing import NamedTuple

from projects.base.yaml import spelling
from projects.base.yaml.spans import GAP, Entry, Shape, Span, comments, skip
from projects.base.yaml.spelling import Data, Manner

LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)?")
BLANK_LINE = re.compile(r"[ \t]*(?:\r\n?|\n)")
REST_IS_COMMENT = re.compile(r"[ \t]*,?[ \t]*(?:#[^\r\n]*)?(?:\r\n?|\n)")
BLOCK_HEADER = re.compile(r"[|>][-+0-9]*")
SPACES = re.compile(r"[ \t]*")
WHITESPACE = re.compile(r"\s*")
LETTER_OR_GAP = re.compile(r"\s+|\S")


class Splice(NamedTuple):
    start: int
    end: int
    text: str = ""


class Splicer:
    """Splices for one text, which must end with a line end."""

    def __init__(self, text: str, newline: str, manner: Manner) -> None:
        self.text = text
        self.newline = newline
        self.manner = manner

    def apply(self, splices: list[Splice]) -> str:
        pieces, at = [], 0
        for start, end, text in sorted(splices, key=lambda splice: splice[:2]):
            pieces += [self.text[at:start], text]
            at = max(at, end)
        return "".join([*pieces, self.text[at:]])

    def rescue_comments(self, root: Span, splices: list[Splice]) -> list[Splice]:
        """Put each comment that these splices would cut on a line of its own, above the cut."""
        rescued = []
        for comment in comments(self.text, root):
            for cut in splices:
                if cut.start <= comment.start() < cut.end:
                    at = self._line_start(cut.start)
                    margin = self.text[at : skip(SPACES, self.text, at)]
                    rescued.append(Splice(at, at, self._lines([margin + comment[0]])))
        return rescued

    def replace(self, parent: Span, entry: Entry, value: Data) -> list[Splice]:
        old = entry.value
        below = self._line_end(old.start if old.is_block_text else entry.opening_end)
        indent = self._column(entry.start) + 2
        if old.is_block_text and old.end > below:
            indent = self._column(skip(WHITESPACE, self.text, below))
        manner = replace(self.manner, is_flow=parent.is_flow, style=old.style, indent=indent)
        head, body = spelling.write(value, manner)
        if old.is_block_text:
            header = Splice(old.start, skip(BLOCK_HEADER, self.text, old.start), head)
            if head.startswith(old.style) and self.text[header.end - 1] in "|>-+":
                header = Splice(old.start, old.start)
            return [header, Splice(below, self._line_end(old.end), self._lines(body))]
        if old.is_block_collection and old.start >= below:
            opening = Splice(entry.opening_end, entry.opening_end, f" {head}".rstrip())
            start = self._line_start(old.start)
            return [opening, Splice(start, self._line_end(old.end), self._lines(body))]
        start, end = old.start, self._line_end(old.end)
        if start == old.end:
            has_opening = self.text[start - 1] in ":-" or old.anchor
            head = f"{'' if has_opening else ':'} {head}".rstrip()
        elif not head:
            start = len(self.text[:start].rstrip(" "))
        return [Splice(start, old.end, head), Splice(end, end, self._lines(body))]

    def reword(self, old: Span, value: str) -> list[Splice] | None:
        """Change only the words that differ in text that is folded over several lines."""
        start = self._line_end(old.start) if old.style == ">" else old.start
        start = skip(WHITESPACE, self.text, start)
        written = LETTER_OR_GAP.findall(self.text[start : old.end])
        before, after = LETTER_OR_GAP.findall(old.text.strip()), LETTER_OR_GAP.findall(value)
        if old.style not in (">", "") or len(written) != len(before) or written == before:
            return None
        same_start = _shared_length(before, after)
        same_end = _shared_length(before[same_start:][::-1], after[same_start:][::-1])
        middle = after[same_start : len(after) - same_end]
        text = "".join([*written[:same_start], *middle, *written[len(written) - same_end :]])
        return None if "\n" in "".join(middle) else [Splice(start, old.end, text)]

    def insert(self, parent: Span, index: int, key: str | None, value: Data) -> list[Splice]:
        """Add an item, or a key with its value, so that it has this index."""
        if not parent.entries:
            text = self._inline(key, value, self.manner)
            return [Splice(parent.start + 1, parent.start + 1, text)]
        neighbour = parent.entries[max(index - 1, 0)]
        manner = replace(self.manner, indent=self._column(neighbour.start))
        if key is None:
            like = neighbour.value
            padding = " " if self.text.startswith("{ ", like.start) else ""
            style = "" if like.is_block_text else like.style
            manner = replace(manner, is_flow=like.is_flow, padding=padding, style=style)
        if parent.is_flow:
            text = self._inline(key, value, manner)
            if index == 0:
                return [Splice(neighbour.start, neighbour.start, f"{text}, ")]
            return self._insert_in_flow(neighbour, text)
        if key is None:
            offset = self._column(neighbour.value.start) - manner.indent
            lines = spelling.item(value, manner, offset if 2 <= offset <= 4 else 2)
        else:
            lines = spelling.entry(key, value, manner)
        if index == 0:
            text = self._lines(lines).lstrip(" ") + " " * manner.indent
            return [Splice(neighbour.start, neighbour.start, text)]
        is_section = key is None or len(lines) > 1
        if is_section and len(parent.entries) > 1 and self._is_set_apart(parent.entries[-1]):
            lines.insert(0, "")
        at = self._end_with_comments(neighbour)
        return [Splice(at, at, self._lines(lines))]

    def remove(self, parent: Span, index: int) -> list[Splice]:
        """Comments on the entry's own lines go with it. Those above may be a heading, and stay."""
        entry = parent.entries[index]
        if parent.is_flow:
            return self._remove_from_flow(parent, index)
        start, end = self._line_start(entry.start), self._line_end(entry.end)
        if not self._starts_line(entry.start):
            return [Splice(entry.start, skip(WHITESPACE, self.text, end))]
        if self._follows_blank_line(start):
            if BLANK_LINE.match(self.text, end) or end == len(self.text):
                start = self._line_start(len(self.text[:start].removesuffix(self.newline)))
        elif index == 0 and len(parent.entries) > 1:
            end = skip(BLANK_LINE, self.text, end)
        return [Splice(start, end)]

    def enlist(self, entry: Entry, key: str) -> list[Splice]:
        """Make a mapping the only item of a list, under another key."""
        old = entry.value
        splices = [Splice(entry.start, entry.opening_end, f"{key}:")]
        if not old.is_block_collection:
            return [*splices, Splice(old.start, old.start, "["), Splice(old.end, old.end, "]")]
        splices.append(Splice(old.start, old.start, "- "))
        at = old.start
        while (at := self._line_end(at)) < old.end:
            if not BLANK_LINE.match(self.text, at):
                splices.append(Splice(at, at, "  "))
        return splices

    def _insert_in_flow(self, neighbour: Entry, text: str) -> list[Splice]:
        end = neighbour.end
        if not self._has_own_lines(neighbour):
            return [Splice(end, end, f", {text}")]
        line, below = " " * self._column(neighbour.start) + text, self._line_end(end)
        if self._comma_after(neighbour) is None:
            return [Splice(end, end, ","), Splice(below, below, self._lines([line]))]
        return [Splice(below, below, self._lines([f"{line},"]))]

    def _remove_from_flow(self, parent: Span, index: int) -> list[Splice]:
        entry = parent.entries[index]
        comma = self._comma_after(entry)
        if comma is None and index:
            comma = self._comma_after(parent.entries[index - 1])
        cut = Splice(entry.start, entry.end)
        if self._has_own_lines(entry):
            cut = Splice(self._line_start(entry.start), self._line_end(entry.end))
        if comma is None:
            return [cut]
        end = skip(SPACES, self.text, comma + 1)
        # A comment needs the space before it.
        return [cut, Splice(comma, comma + 1 if self.text[end] == "#" else end)]

    def _inline(self, key: str | None, value: Data, manner: Manner) -> str:
        text = spelling.inline(value, replace(manner, is_flow=True))
        return text if key is None else f"{key}: {text}"

    def _comma_after(self, entry: Entry) -> int | None:
        at = skip(GAP, self.text, entry.end)
        return at if self.text.startswith(",", at) else None

    def _has_own_lines(self, entry: Entry) -> bool:
        return self._starts_line(entry.start) and bool(REST_IS_COMMENT.match(self.text, entry.end))

    def _end_with_comments(self, entry: Entry) -> int:
        """Comments that are indented under an entry belong to it."""
        at, column = self._line_end(entry.end), self._column(entry.start)
        while self.text.startswith("#", mark := skip(SPACES, self.text, at)) and mark - at > column:
            at = self._line_end(at)
        return at

    def _is_set_apart(self, entry: Entry) -> bool:
        is_section = entry.key is None or entry.value.shape is not Shape.SCALAR
        return is_section and self._follows_blank_line(self._line_start(entry.start))

    def _follows_blank_line(self, line_start: int) -> bool:
        return self.text.endswith(self.newline * 2, 0, line_start)

    def _starts_line(self, at: int) -> bool:
        return not self.text[self._line_start(at) : at].strip()

    def _line_start(self, at: int) -> int:
        return max(self.text.rfind("\n", 0, at), self.text.rfind("\r", 0, at)) + 1

    def _line_end(self, at: int) -> int:
        return skip(LINE, self.text, at)

    def _column(self, at: int) -> int:
        return at - self._line_start(at)

    def _lines(self, lines: list[str] | tuple[str, ...]) -> str:
        return "".join(line + self.newline for line in lines)


def _shared_length(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(one), len(other)))
