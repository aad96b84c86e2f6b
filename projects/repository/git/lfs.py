"""Where Git LFS keeps the content of its files. Its hook, which uploads them, never runs here."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from projects.repository.git.repository import Repository


def store_of(repository: "Repository") -> Path:
    folder = repository.configured("lfs.storage").get("lfs.storage", ["lfs"])[-1]
    return repository.git_directory / folder / "objects"


def has_files(repository: "Repository") -> bool:
    """If so, `git lfs push` has to come before a push, or the remote gets pointers to nothing."""
    return any(store_of(repository).glob("*/*/*"))


def place_of(content_id: str) -> Path:
    return Path(content_id[:2], content_id[2:4], content_id)
