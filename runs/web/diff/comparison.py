"""A change as a page shows it: file by file, and never more at once than a page can hold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from django.core import signing
from django.http import Http404
from django.urls import reverse
from django.utils.functional import cached_property

from projects.people.accounts.models import User
from projects.refusals import Refusal
from projects.repository.git import Repository
from runs.engine.archiving import repository_of
from runs.models import Run
from runs.web.diff.file_diff import FileDiff
from runs.web.diff.models import ViewedFile
from runs.web.review.threads import Place, Thread, threads_at
from runs.workspace.changes import ChangedFile, changed_file, changed_files, unchanged_files

FILES_PER_PAGE = 500
# The first screen comes with the page, and the rest as it comes into view.
INLINE_FILES = 4
INLINE_LINES = 100

TITLES = {"mine": "Since my last review", "new": "New since approval", "whole": "Whole change"}
"""The comparisons of a run's Changes tab, by name. Only they have Viewed marks and threads."""


@dataclass(frozen=True)
class Listing:
    files: list[ChangedFile]
    page: list[FileDiff]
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
    reader: User | None = None
    start: int = 0

    @classmethod
    def from_token(cls, run: Run, token: str, reader: User, start: int = 0) -> Self:
        try:
            name, base, head, takes_comments = _signer(run).unsign_object(token)
        except signing.BadSignature as error:
            raise Http404 from error
        return cls(run, name, base, head, takes_comments, reader, start)

    @cached_property
    def token(self) -> str:
        """Signed, or a viewer could compare any two commits of the repository."""
        return _signer(self.run).sign_object([self.name, self.base, self.head, self.takes_comments])

    @cached_property
    def url(self) -> str:
        return reverse("runs:diff", args=[self.run.pk, self.token])

    @property
    def title(self) -> str:
        return TITLES.get(self.name, "")

    @property
    def is_from_base(self) -> bool:
        return self.name not in ("mine", "new")

    @cached_property
    def repository(self) -> Repository:
        return repository_of(self.run)

    @cached_property
    def threads(self) -> Mapping[str, Mapping[Place, Sequence[Thread]]]:
        return threads_at(self.run, self.base, self.head) if self.title else {}

    @cached_property
    def viewed(self) -> set[str]:
        if not (self.title and self.reader):
            return set()
        marks = ViewedFile.objects.of(self.reader, self.run)
        return set(marks.values_list("fingerprint", flat=True))

    @cached_property
    def listing(self) -> Listing:
        """A file that has a thread is listed even if it has not changed."""
        try:
            files = changed_files(self.repository, self.base, self.head)
            discussed = self.threads.keys() - {file.path for file in files}
            listed = files + unchanged_files(self.repository, self.head, discussed)
            end = self.start + FILES_PER_PAGE
            page = [FileDiff(self, f) for f in sorted(listed, key=_tree_order)[self.start : end]]
            if not self.start:
                _load_first_screen(page)
        except Refusal as refusal:
            return Listing([], [], problem=refusal.message)
        return Listing(files, page, following=end if end < len(listed) else None)

    def file(self, path: str, old_path: str | None = None) -> FileDiff:
        found = changed_file(self.repository, self.base, self.head, path, old_path)
        if not found and path in self.threads:
            found = next(iter(unchanged_files(self.repository, self.head, [path])), None)
        if not found:
            raise Http404
        return FileDiff(self, found)


def _load_first_screen(page: list[FileDiff]) -> None:
    lines_left = INLINE_LINES
    for diff in [each for each in page if not each.is_viewed][:INLINE_FILES]:
        if lines_left > 0:
            diff.load()
            lines_left -= diff.file.added_lines + diff.file.removed_lines


def _tree_order(file: ChangedFile) -> list[tuple[bool, str, str]]:
    """Within a folder, its folders come before its files."""
    *folders, name = file.path.split("/")
    return [*((False, each.casefold(), each) for each in folders), (True, name.casefold(), name)]


def _signer(run: Run) -> signing.Signer:
    return signing.Signer(salt=f"runs.diff:{run.pk}")
