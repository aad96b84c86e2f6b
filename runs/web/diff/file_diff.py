"""One file of a comparison: its header, and whichever of its lines were asked for."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlencode

from django.urls import reverse
from django.utils.functional import cached_property

from runs.web.diff import prose
from runs.web.diff.folding import (
    CONTEXT_LINES,
    PIECE_LINES,
    UNFOLDED_AT_ONCE,
    Fold,
    Shown,
    Window,
    piece_of,
)
from runs.web.diff.images import image_type, linked_image
from runs.web.diff.rows import Block, blocks_of
from runs.web.review.threads import Place, Thread
from runs.workspace.changes import ChangedFile, Line
from runs.workspace.file_lines import lines_of

if TYPE_CHECKING:
    from runs.web.diff.comparison import Comparison

WHOLE_FILE = Window()


class FoldLinks(NamedTuple):
    """The addresses that unfold all of a fold, its first lines and its last."""

    fold: Fold
    everything: str
    first: str
    last: str


class Part(NamedTuple):
    blocks: Sequence[Block] = ()
    links: FoldLinks | None = None


class FileDiff:
    def __init__(self, comparison: "Comparison", file: ChangedFile) -> None:
        self.comparison, self.file = comparison, file
        self.is_loaded = False
        self.parts: list[Part] = []
        self.following_url = ""
        self.sections: list[prose.Section] = []

    @cached_property
    def id(self) -> str:
        return f"{self.comparison.name}-{_digest(self.file.path)[:12]}"

    @cached_property
    def fingerprint(self) -> str:
        return _digest("\0".join([self.file.path, *(self.file.new or ())]))

    @property
    def is_viewed(self) -> bool:
        return self.fingerprint in self.comparison.viewed

    @property
    def threads(self) -> Mapping[Place, Sequence[Thread]]:
        return self.comparison.threads.get(self.file.path, {})

    @property
    def thread_count(self) -> int:
        return sum(map(len, self.threads.values()))

    @property
    def threads_without_lines(self) -> list[Thread]:
        """Those of a file that has been deleted, or shows no lines."""
        return [
            thread
            for (side, _), threads in self.threads.items()
            if not self.parts or (side == "new" and not self._has_new_lines)
            for thread in threads
        ]

    @property
    def status(self) -> str:
        is_same = self.file.old == self.file.new and not self.file.old_path
        return "unchanged" if is_same else self.file.status

    @property
    def has_changed_lines(self) -> bool:
        return bool(self.file.added_lines or self.file.removed_lines)

    @property
    def expected_lines(self) -> int:
        """About how many it will show, so that the page's length changes little as it loads."""
        changed = self.file.added_lines + self.file.removed_lines
        return changed and min(changed + 3 * CONTEXT_LINES, PIECE_LINES)

    @cached_property
    def url(self) -> str:
        renamed = {"old_path": self.file.old_path} if self.file.old_path else {}
        return f"{self.comparison.url}?{urlencode({'path': self.file.path, **renamed})}"

    @property
    def images(self) -> list[tuple[str, str]]:
        """The caption and address of each side that is a picture."""
        file = self.file
        sides = [
            ("Before", "old", file.old, file.old_path or file.path),
            ("After", "new", file.new, file.path),
        ]
        return [
            (caption, self._image_url(side, path))
            for caption, side, entry, path in sides[file.old == file.new :]
            if entry and image_type(path) and self._is_regular
        ]

    @property
    def is_markdown(self) -> bool:
        return self._is_regular and self.file.path.lower().endswith((".md", ".markdown"))

    @property
    def reads_the_same(self) -> bool:
        return not any(each.is_changed for section in self.sections for each in section.passages)

    @property
    def has_two_views(self) -> bool:
        return bool(self.parts and (self.sections or self.images))

    def load(self, window: Window = WHOLE_FILE) -> None:
        file, comparison = self.file, self.comparison
        self.is_loaded = True
        if file.is_binary or not (self.has_changed_lines or self.threads):
            return
        with closing(
            lines_of(comparison.repository, comparison.base, comparison.head, file)
        ) as rest:
            read = self._read_prose(rest) if self.is_markdown and window == WHOLE_FILE else []
            piece = piece_of(chain(read, rest), window, self.threads)
        self.parts = [self._part(each) for each in piece.parts]
        self.following_url = self._window_url(piece.following) if piece.following else ""

    @property
    def _has_new_lines(self) -> bool:
        rows = (row for part in self.parts for block in part.blocks for row in block)
        return any(row.line.new_number for row in rows) or bool(self.file.added_lines)

    @property
    def _is_regular(self) -> bool:
        """Neither side is a symbolic link or a submodule."""
        return all(each.mode.startswith("100") for each in (self.file.old, self.file.new) if each)

    def _read_prose(self, lines: Iterator[Line]) -> list[Line]:
        """Render the document unless it is too long, and give back the lines that this took."""
        read, size = [], 0
        for line in lines:
            read.append(line)
            size += len(line.text) + 1
            if size > prose.MAX_CHARACTERS or line.omitted_bytes:
                return read
        self.sections = prose.compare(
            _text_without("added", read),
            _text_without("removed", read),
            partial(self._linked_image_url, "old", self.file.old_path or self.file.path),
            partial(self._linked_image_url, "new", self.file.path),
        )
        return read

    def _part(self, part: Shown | Fold) -> Part:
        if isinstance(part, Shown):
            is_from_base = self.comparison.is_from_base
            return Part(blocks_of(self.file.path, part, self.threads, is_from_base=is_from_base))
        whole = range(part.start, part.stop)
        everything, first, last = (
            self._window_url(Window(part.start, None if part.is_last else part.stop, unfolded))
            for unfolded in (whole, whole[:UNFOLDED_AT_ONCE], whole[-UNFOLDED_AT_ONCE:])
        )
        is_long = part.size > UNFOLDED_AT_ONCE
        first, last = first if is_long and part.start else "", last if is_long else ""
        return Part(links=FoldLinks(part, everything, first, "" if part.is_last else last))

    def _window_url(self, window: Window) -> str:
        query = {
            "start": window.start,
            "stop": window.stop or "",
            "unfold_start": window.unfolded.start,
            "unfold_stop": window.unfolded.stop,
        }
        return f"{self.url}&{urlencode(query)}"

    def _image_url(self, side: str, path: str) -> str:
        url = reverse("runs:diff_image", args=[self.comparison.run.pk, self.comparison.token])
        return f"{url}?{urlencode({'side': side, 'path': path})}"

    def _linked_image_url(self, side: str, document: str, source: str) -> str | None:
        path = linked_image(document, source)
        return path and self._image_url(side, path)


def _text_without(kind: str, lines: Iterable[Line]) -> str:
    return "".join(f"{line.text}\n" for line in lines if line.kind != kind)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
