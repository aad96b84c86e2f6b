"""What changed between two commits or trees, for review and for the secret scan.

A file with a git filter is compared as its owner sees it, and not as it is stored.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import IO, Literal, NamedTuple

from projects.repository.git import Git, Repository
from projects.repository.git.command import printable
from projects.repository.git.refs import OBJECT_ID
from runs.workspace.git.readable_trees import readable_trees

MAX_FILES_READ = 300
DIFF_LIMIT = 2 * 1024 * 1024
LONGEST_LINE = 1024 * 1024
LINE_OVERLAP = 4096

Status = Literal["added", "modified", "deleted", "renamed"]
STATUSES: dict[str, Status] = {"A": "added", "D": "deleted", "R": "renamed"}
MODES = {"100755": "executable", "120000": "symbolic link", "160000": "submodule"}
HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")


class Entry(NamedTuple):
    """What a tree holds at a path."""

    mode: str
    object_id: str


@dataclass(frozen=True)
class ChangedFile:
    path: str
    old_path: str | None  # Only for a rename.
    status: Status
    added_lines: int
    removed_lines: int
    is_binary: bool
    mode_note: str = ""  # What its lines do not show, such as "now executable".
    old: Entry | None = field(default=None, compare=False)
    new: Entry | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Diff:
    text: str
    truncated: bool


class Line(NamedTuple):
    kind: Literal["context", "added", "removed"]
    old_number: int | None
    new_number: int | None
    text: str
    lacks_newline: bool = False
    omitted_bytes: int = 0


@dataclass(frozen=True)
class Hunk:
    header: str
    lines: list[Line] = field(default_factory=list)


def changed_files(repository: Repository, base: str, head: str) -> list[ChangedFile]:
    with comparing(repository, base, head) as (git, command):
        return _files(git.records(*command, "-z", "--raw", "--numstat"))


def changed_file(
    repository: Repository, base: str, head: str, path: str, old_path: str | None = None
) -> ChangedFile | None:
    """One of `changed_files`, without the cost of comparing the others."""
    names = [path, old_path] if old_path else [path]
    if not all(map(_is_path, names)):
        return None
    if any("\\" in name for name in names):  # It may stand for a byte that is not UTF-8.
        names = []
    with comparing(repository, base, head, only=path) as (git, command):
        files = _files(git.records(*command, "-z", "--raw", "--numstat", "--", *names))
    return next((file for file in files if file.path == path), None)


def unchanged_files(repository: Repository, head: str, paths: Iterable[str]) -> list[ChangedFile]:
    """Those of `paths` that are files of `head`, each as a change of nothing."""
    if not (names := list(filter(_is_path, paths))):
        return []
    found = repository.git.ls_tree(repository.id_of(head), "--", *names)
    entries = {p: Entry(e.mode, e.object_id) for p, e in found.items() if e.kind == "blob"}
    return [ChangedFile(p, None, "modified", 0, 0, False, "", e, e) for p, e in entries.items()]


def diff_text(
    repository: Repository, base: str, head: str, path: str | None = None, limit: int = DIFF_LIMIT
) -> Diff:
    """The unified diff of everything or of one changed file, cut at a line end within `limit`."""
    paths: list[str] = []
    with comparing(repository, base, head, only=path) as (git, command):
        if path is not None:
            entries, _ = _entries(git.records(*command, "-z", "--raw"))
            paths = next((each.names for each in entries if printable(each.names[-1]) == path), [])
            if not paths:
                return Diff("", truncated=False)
        with git.stream(*command, "--patch", "--", *paths) as output:
            content = output.read(limit + 1)
    truncated = len(content) > limit
    if truncated:
        content = content[: content.rfind(b"\n", 0, limit) + 1]
    return Diff(as_text(content), truncated)


def hunks_by_file(
    repository: Repository, base: str, head: str, limit: int
) -> dict[str, list[Hunk] | None]:
    """Of the commits as they are stored, so no filter runs.

    None for a file whose diff is over `limit`, and for those after the first few hundred.
    """
    with comparing(repository, base, head, decrypt=False) as (git, command):
        files = _files(git.records(*command, "-z", "--raw", "--numstat"))
        found: dict[str, list[Hunk] | None] = {
            file.path: None if file.added_lines or file.removed_lines else [] for file in files
        }
        with git.stream(*command, "--patch") as output:
            for section in islice(_sections(output, limit), MAX_FILES_READ):
                if names := re.search(rb"^--- (.*)\n(\+\+\+ .*)\n@@", section, re.MULTILINE):
                    is_deleted = names[2] == b"+++ /dev/null"
                    row = b"+++ " + names[1].replace(b"a/", b"b/", 1) if is_deleted else names[2]
                    found[_header_path(row)] = parse_hunks(as_text(section))
    return found


def _sections(output: IO[bytes], limit: int) -> Iterator[bytes]:
    """Each file's part of a diff, unless it is over `limit`."""
    section, is_line_start = bytearray(), True
    while row := output.readline(limit):
        if is_line_start and row.startswith(b"diff --git "):
            yield bytes(section) if len(section) <= limit else b""
            section.clear()
        if len(section) <= limit:
            section += row
        is_line_start = row.endswith(b"\n")
    yield bytes(section) if len(section) <= limit else b""


def parse_hunks(text: str) -> list[Hunk]:
    """Number the lines of a diff from `diff_text`, which may have been cut short."""
    hunks: list[Hunk] = []
    inside, old, new = False, 0, 0
    for row in text.split("\n"):  # Not splitlines(): a form feed does not end a line for git.
        sign, content = row[:1], row[1:]
        if header := HUNK_HEADER.match(row):
            hunks.append(Hunk(row))
            inside, old, new = True, int(header[1]), int(header[2])
        elif row.startswith("diff "):
            inside = False
        elif inside and sign == "+":
            hunks[-1].lines.append(Line("added", None, new, content))
            new += 1
        elif inside and sign == "-":
            hunks[-1].lines.append(Line("removed", old, None, content))
            old += 1
        elif inside and sign == " ":
            hunks[-1].lines.append(Line("context", old, new, content))
            old, new = old + 1, new + 1
    return hunks


def added_lines(
    repository: Repository, base: str, head: str, *, decrypt: bool = True
) -> Iterator[tuple[str, int, str]]:
    """Every added line as (path, number, text), in binary files too, however large the diff.

    A line longer than LONGEST_LINE comes in overlapping pieces that share its number.
    """
    path, number, inside = "", 0, False
    with (
        comparing(repository, base, head, decrypt=decrypt) as (git, command),
        git.stream(*command, "--patch", "--text", "--unified=0") as output,
    ):
        while row := output.readline(LONGEST_LINE):
            is_added = inside and row.startswith(b"+")
            for piece in _pieces(row[1:], output):
                if is_added:
                    yield path, number, as_text(piece)
            if is_added:
                number += 1
            elif row.startswith(b"diff "):
                inside = False
            elif row.startswith(b"+++ "):
                path = _header_path(row)
            elif row.startswith(b"@@") and (header := HUNK_HEADER.match(as_text(row))):
                inside, number = True, int(header[2])


def file_at(repository: Repository, commit: str, path: str, limit: int) -> bytes | None:
    """The first `limit` bytes of a file in a commit or tree; None if there is no such file."""
    return _content(repository.git, repository.tree_of(commit), path, limit)


def changed_content(
    repository: Repository, base: str, head: str, path: str, limit: int, *, before: bool = False
) -> bytes | None:
    """Like `file_at` for a file that `head` changes, but as its diff shows it."""
    with comparing(repository, base, head, only=path) as (git, command):
        return _content(git, command[-2 if before else -1], path, limit)


def _is_path(path: str) -> bool:
    return "\0" not in path and not {"", ".", ".."} & set(path.split("/"))


def _content(git: Git, tree: str, path: str, limit: int) -> bytes | None:
    if not _is_path(path):
        return None
    entry = next(iter(git.ls_tree(tree, "--", path).values()), None)
    if not entry or entry.kind != "blob":
        return None
    with git.stream("cat-file", "blob", entry.object_id) as output:
        return output.read(limit)


@contextmanager
def comparing(
    repository: Repository, base: str, head: str, only: str | None = None, decrypt: bool = True
) -> Iterator[tuple[Git, list[str]]]:
    """Git with no checkout or index, so that no `.gitattributes` can call a text file binary."""
    directory = repository.git_directory
    old, new = (
        end if OBJECT_ID.fullmatch(end) else repository.tree_of(end) for end in (base, head)
    )
    options = ["-r", "--find-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"]
    with readable_trees(repository, old, new, only=only, decrypt=decrypt) as trees:
        settings = {
            "core.attributesFile": os.devnull,
            "core.quotePath": "true",
            "diff.suppressBlankEmpty": "false",
        }
        git = Git(directory, settings, trees.environment).with_environment(
            GIT_DIR=str(directory),
            GIT_WORK_TREE=str(directory),
            GIT_INDEX_FILE=str(directory / "no-index"),
        )
        yield git, ["diff-tree", *options, f"{trees.old}^{{tree}}", f"{trees.new}^{{tree}}"]


class _RawChange(NamedTuple):
    status: Status
    names: list[str]  # The file's name, after its old one if it was renamed.
    old: Entry
    new: Entry


def _entries(output: list[str]) -> tuple[list[_RawChange], Iterator[str]]:
    """The records of `--raw`, and then those that follow them."""
    entries, position = [], 0
    while position < len(output) and output[position].startswith(":"):
        old_mode, new_mode, old_id, new_id, letter = output[position].removeprefix(":").split()
        status = STATUSES.get(letter[0], "modified")
        end = position + (3 if status == "renamed" else 2)
        names = output[position + 1 : end]
        entries.append(_RawChange(status, names, Entry(old_mode, old_id), Entry(new_mode, new_id)))
        position = end
    return entries, iter(output[position:])


def _files(output: list[str]) -> list[ChangedFile]:
    entries, counts = _entries(output)
    changed = []
    for status, names, old, new in entries:
        added, removed, _ = next(counts).split("\t", 2)
        old_path = None
        if status == "renamed":
            old_path, _ = printable(next(counts)), next(counts)
        is_binary = added == "-"
        lines = (0, 0) if is_binary else (int(added), int(removed))
        note = _mode_note(status, MODES.get(old.mode, ""), MODES.get(new.mode, ""))
        sides = (None if status == "added" else old, None if status == "deleted" else new)
        path = printable(names[-1])
        changed.append(ChangedFile(path, old_path, status, *lines, is_binary, note, *sides))
    return changed


def _mode_note(status: Status, old: str, new: str) -> str:
    if status in ("added", "deleted"):
        return old or new
    if old == new:
        return "" if new == "executable" else new
    return f"now {new}" if new else f"no longer {old}"


def _pieces(piece: bytes, output: IO[bytes]) -> Iterator[bytes]:
    """Read on to the end of the line that starts with `piece`."""
    while not piece.endswith(b"\n") and (more := output.readline(LONGEST_LINE)):
        yield piece
        piece = piece[-LINE_OVERLAP:] + more
    yield piece.removesuffix(b"\n")


def _header_path(row: bytes) -> str:
    name = row.removeprefix(b"+++ ").rstrip(b"\t\n")
    if name.startswith(b'"'):  # Quoted as in C, with an octal escape for each unusual byte.
        name = name[1:-1].decode("unicode_escape").encode("latin-1")
    return printable(os.fsdecode(name.removeprefix(b"b/")))


def as_text(content: bytes) -> str:
    # PostgreSQL cannot store NUL in text.
    return content.decode(errors="replace").replace("\0", "\N{REPLACEMENT CHARACTER}")
