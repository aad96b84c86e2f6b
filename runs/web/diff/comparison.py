"""A change as the run page shows it: file by file, and never more at once than a page can hold."""

import hashlib
from dataclasses import dataclass
from typing import Self

from django.core import signing
from django.http import Http404
from django.utils.functional import cached_property
from django.utils.safestring import SafeString

from projects.refusals import Refusal
from projects.repository.git import Repository
from runs.engine.archiving import repository_of
from runs.models import Run
from runs.web.diff.highlighting import highlight
from runs.workspace.changes import ChangedFile, Line, changed_files, diff_text, parse_hunks

FILES_PER_PAGE = 100
INLINE_FILES = 12
INLINE_LINES = 1200
INLINE_LINES_PER_FILE = 400
INLINE_BYTES_PER_FILE = 64 * 1024
MAX_LINES_PER_FILE = 5000
MAX_BYTES_PER_FILE = 512 * 1024


@dataclass(frozen=True)
class Patch:
    hunks: list[tuple[str, list[tuple[Line, SafeString]]]]
    truncated: bool


@dataclass(frozen=True)
class FileRow:
    id: str
    file: ChangedFile
    patch: Patch | None
    """None for a file that is loaded when it is opened."""


@dataclass(frozen=True)
class Listing:
    files: list[ChangedFile]
    rows: list[FileRow]
    following: int | None = None
    problem: str = ""

    @property
    def added_lines(self) -> int:
        return sum(file.added_lines for file in self.files)

    @property
    def removed_lines(self) -> int:
        return sum(file.removed_lines for file in self.files)


@dataclass(frozen=True)
class Comparison:
    """Two fixed revisions, so that a file loaded later belongs to the change that was listed."""

    run: Run
    name: str
    base: str
    head: str
    takes_comments: bool
    start: int = 0

    @classmethod
    def from_token(cls, run: Run, token: str, start: int = 0) -> Self:
        try:
            name, base, head, takes_comments = _signer(run).unsign_object(token)
        except signing.BadSignature as error:
            raise Http404 from error
        return cls(run, name, base, head, takes_comments, start)

    @cached_property
    def token(self) -> str:
        """Signed, or a viewer could compare any two commits of the repository."""
        return _signer(self.run).sign_object([self.name, self.base, self.head, self.takes_comments])

    @cached_property
    def listing(self) -> Listing:
        try:
            files = changed_files(self._repository, self.base, self.head)
            rows = self._rows(files[self.start : self.start + FILES_PER_PAGE])
        except Refusal as refusal:
            return Listing([], [], problem=refusal.message)
        end = self.start + len(rows)
        return Listing(files, rows, following=end if end < len(files) else None)

    def patch(self, path: str, limit: int = MAX_BYTES_PER_FILE) -> Patch:
        diff = diff_text(self._repository, self.base, self.head, path, limit)
        lines = diff.text.split("\n")
        hunks = parse_hunks("\n".join(lines[:MAX_LINES_PER_FILE]))
        return Patch(
            [(hunk.header, highlight(path, hunk)) for hunk in hunks],
            truncated=diff.truncated or len(lines) > MAX_LINES_PER_FILE,
        )

    @cached_property
    def _repository(self) -> Repository:
        return repository_of(self.run)

    def _rows(self, files: list[ChangedFile]) -> list[FileRow]:
        rows, files_left, lines_left = [], INLINE_FILES, INLINE_LINES
        for file in files:
            size, patch = file.added_lines + file.removed_lines, None
            if not size:
                patch = Patch([], truncated=False)
            elif files_left and size <= min(lines_left, INLINE_LINES_PER_FILE):
                files_left, lines_left = files_left - 1, lines_left - size
                patch = self.patch(file.path, INLINE_BYTES_PER_FILE)
            digest = hashlib.sha256(file.path.encode()).hexdigest()[:12]
            whole = patch if patch and not patch.truncated else None
            rows.append(FileRow(f"{self.name}-{digest}", file, whole))
        return rows


def _signer(run: Run) -> signing.Signer:
    return signing.Signer(salt=f"runs.diff:{run.pk}")
