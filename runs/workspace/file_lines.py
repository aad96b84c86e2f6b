"""Every line of one changed file, read as it is needed, however large the file is."""

from collections.abc import Generator, Iterable, Iterator
from itertools import dropwhile, islice
from typing import IO

from projects.repository.git import Git, Repository
from runs.workspace.changes import ChangedFile, Entry, Line, as_text, comparing

LONGEST_LINE_BYTES = 100_000
SUBMODULE = "160000"
# With this much context a file is one hunk. The rest keep the user's git settings out of it.
_WHOLE_FILE = (
    *("--unified=500000000", "--text", "--diff-algorithm=myers"),
    *("--no-color", "--no-ext-diff", "--no-textconv"),
)

Row = tuple[bytes, int]
"""The start of a line, with its line end, and the number of bytes that were left out between."""


def lines_of(
    repository: Repository, base: str, head: str, file: ChangedFile
) -> Generator[Line, None, None]:
    """The unchanged lines and the changed ones, in a diff's order. Closing it ends git."""
    old, new = file.old, file.new
    with comparing(repository, base, head, only=file.path) as (git, _):
        if old and new and old.object_id == new.object_id:
            yield from _numbered(_signed(b" ", git, new))
        elif old and new and SUBMODULE not in (old.mode, new.mode):
            with git.stream("diff", *_WHOLE_FILE, old.object_id, new.object_id) as output:
                hunk = dropwhile(lambda row: not row[0].startswith(b"@@"), _rows(output))
                yield from _numbered(islice(hunk, 1, None))
        else:
            yield from _numbered(_signed(b"-", git, old))
            yield from _numbered(_signed(b"+", git, new))


def _signed(sign: bytes, git: Git, entry: Entry | None) -> Iterator[Row]:
    """A whole file as the rows of a diff."""
    if entry and entry.mode == SUBMODULE:
        yield sign + f"Subproject commit {entry.object_id}\n".encode(), 0
    elif entry:
        with git.stream("cat-file", "blob", entry.object_id) as output:
            for row, omitted in _rows(output):
                yield sign + row, omitted


def _rows(output: IO[bytes]) -> Iterator[Row]:
    while row := output.readline(LONGEST_LINE_BYTES):
        omitted = 0
        while not row.endswith(b"\n") and (more := output.readline(LONGEST_LINE_BYTES)):
            omitted += len(more.removesuffix(b"\n"))
            row += b"\n" if more.endswith(b"\n") else b""
        yield row, omitted


def _numbered(rows: Iterable[Row]) -> Iterator[Line]:
    """Each line is held back, since the row after it may say that it has no line end."""
    held, old, new = None, 0, 0
    for row, omitted in rows:
        sign, text = row[:1], as_text(row[1:].removesuffix(b"\n"))
        if held and sign == b"\\":
            held = held._replace(lacks_newline=True)
            continue
        if held:
            yield held
        old, new = old + (sign != b"+"), new + (sign != b"-")
        is_open = not row.endswith(b"\n")
        if sign == b"+":
            held = Line("added", None, new, text, is_open, omitted)
        elif sign == b"-":
            held = Line("removed", old, None, text, is_open, omitted)
        else:
            held = Line("context", old, new, text, is_open, omitted)
    if held:
        yield held
