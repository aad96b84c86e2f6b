"""The untracked files, such as `.env`, that the `copy` setting takes from the user's checkout."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from projects.refusals import Refusal
from projects.repository.git import Repository
from runs.workspace import files


def files_to_copy(checkout: Path, entries: Iterable[str]) -> list[str]:
    """The untracked files that the setting's entries name. One that is missing is passed over."""
    names = files_named(checkout, entries)
    # A tracked one would come back after a change had deleted it.
    tracked = Repository(checkout).git.records("ls-files", "-z") if names else ()
    return sorted(names.difference(tracked))


def files_named(checkout: Path, entries: Iterable[str]) -> set[str]:
    return {name for entry in entries for name in _files_under(checkout, entry)}


def copy_files(checkout: Path, names: Iterable[str], destination: Path) -> None:
    """A file that is there already is tracked, and stays as its commit has it."""
    for name in names:
        if os.path.lexists(destination / name):
            continue
        if files.resolve(destination, name) != destination / name:
            raise Refusal("cannot_copy", f"{name} is behind a link in the worktree.")
        source = files.resolve(checkout, name)
        with source.open("rb") as original, files.open_file(destination, name, "wb") as copy:
            os.fchmod(copy.fileno(), source.stat().st_mode & 0o777 | 0o600)
            shutil.copyfileobj(original, copy)


def _files_under(checkout: Path, entry: str) -> Iterator[str]:
    name = os.path.normpath(entry)
    try:
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise files.OutsideWorktree(name)
        source = files.resolve(checkout, name)
    except files.OutsideWorktree:
        message = f"Cannot copy {entry}: it is not an ordinary file inside the checkout."
        raise Refusal("cannot_copy", message) from None
    for candidate in source.rglob("*") if source.is_dir() else [source]:
        with suppress(files.OutsideWorktree):
            if files.resolve(checkout, candidate).is_file():
                yield str(name / candidate.relative_to(source))
