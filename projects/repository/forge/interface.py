"""All that the product asks of a forge. Every text in an answer is untrusted."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from projects.repository.forge.models import Connection


@dataclass(frozen=True)
class Item:
    """An issue, or what a pull request has in common with one."""

    number: int
    is_pull: bool
    title: str
    body: str
    author: str
    standing: str
    """What the forge calls the author, such as "owner". For reading only."""
    is_open: bool
    labels: tuple[str, ...]
    created_at: datetime
    updated_at: datetime


@dataclass(frozen=True)
class Pull:
    number: int
    url: str
    title: str
    body: str
    state: Literal["open", "merged", "closed"]
    is_draft: bool
    base: str
    head: str
    head_label: str
    head_commit: str
    is_fork: bool
    may_conflict: bool
    """A forge also says so while it is still working that out. Git has the last word."""
    merge_commit: str


@dataclass(frozen=True)
class Place:
    """A line of a pull request's diff. With no ``line``, the whole file."""

    path: str
    line: int | None
    side: Literal["old", "new"] = "new"


@dataclass(frozen=True)
class Comment:
    id: int
    number: int
    """Of its issue or pull request."""
    author: str
    standing: str
    text: str
    created_at: datetime
    url: str
    place: Place | None = None
    commit: str = ""
    """The one whose lines were counted."""
    excerpt: str = ""
    """The diff, down to its line."""
    thread: str = ""
    """The same for all the comments that the forge shows together."""


@dataclass(frozen=True)
class Review:
    id: int
    author: str
    standing: str
    state: Literal["approved", "changes_requested", "commented", "dismissed"]
    text: str
    submitted_at: datetime
    url: str
    comments: Sequence[Comment]


@dataclass(frozen=True)
class Check:
    name: str
    state: Literal["pending", "passed", "failed"]
    """One that was skipped or cancelled has not failed."""
    summary: str
    updated_at: datetime | None
    job: str = ""
    """How ``log_of`` finds its log."""


@dataclass(frozen=True)
class File:
    path: str
    status: str
    added: int
    removed: int
    patch: str


@dataclass(frozen=True)
class Activity:
    """Something that was done to an item."""

    id: int
    action: str
    """In the words of GitHub's webhooks, such as "labeled"."""
    actor: str
    at: datetime
    label: str = ""


@dataclass(frozen=True)
class Release:
    id: int
    tag: str
    author: str
    published_at: datetime


class Forge(ABC):
    """One repository, reached with one credential. A method refuses with a ``ForgeError``."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    @abstractmethod
    def verify(self) -> None:
        """Fill the connection in, or refuse with all that its credential lacks."""

    @abstractmethod
    def refresh(self) -> None:
        """Bring the connection up to date with a rename or a new default branch."""

    @abstractmethod
    def require_spare_requests(self) -> None:
        """Refuse if the rate limit is so near that the rest should be kept for deliveries."""

    @abstractmethod
    def may_write(self, login: str) -> bool: ...

    @abstractmethod
    def item(self, number: int) -> Item:
        """Refuses with ``github_item_not_found``."""

    @abstractmethod
    def comments(self, number: int, limit: int = 1000) -> list[Comment]:
        """Those on the whole item, oldest first."""

    @abstractmethod
    def pull(self, number: int) -> Pull: ...

    @abstractmethod
    def pulls_between(self, base: str, head: str) -> list[Pull]:
        """Open or closed, from a branch of the repository itself."""

    @abstractmethod
    def open_pulls(self) -> list[Pull]:
        """The most recently changed ones."""

    @abstractmethod
    def pull_ref(self, number: int) -> str:
        """Where git finds a pull request's head, also if that is in a fork."""

    @abstractmethod
    def commit_count(self, number: int) -> int: ...

    @abstractmethod
    def files(self, number: int, limit: int) -> list[File]: ...

    @abstractmethod
    def reviews(self, number: int) -> list[Review]:
        """Those that were submitted, oldest first. Every line comment belongs to one."""

    @abstractmethod
    def checks(self, commit: str) -> list[Check]:
        """The latest result of each."""

    @abstractmethod
    def log_of(self, check: Check) -> str:
        """Empty if the forge does not have it."""

    @abstractmethod
    def open_pull(self, *, title: str, body: str, base: str, head: str, draft: bool) -> Pull: ...

    @abstractmethod
    def edit_pull(self, pull: Pull, *, title: str, body: str) -> None:
        """A draft stays one."""

    @abstractmethod
    def post_comment(self, number: int, text: str) -> None: ...

    @abstractmethod
    def post_reply(self, comment: Comment, text: str) -> None:
        """In the thread of a comment on a line."""

    @abstractmethod
    def post_review(
        self, number: int, commit: str, text: str, comments: Sequence[tuple[Place, str]]
    ) -> None:
        """It neither approves nor asks for changes."""

    @abstractmethod
    def items_changed(self, since: datetime) -> list[Item]: ...

    @abstractmethod
    def activity(self, number: int, since: datetime) -> list[Activity]:
        """Oldest first."""

    @abstractmethod
    def comments_made(self, since: datetime) -> list[Comment]:
        """On any item as a whole."""

    @abstractmethod
    def releases(self, since: datetime) -> list[Release]: ...
