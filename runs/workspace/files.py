"""File access for agents' tools, which run on the server and so must confine themselves."""

import glob
import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Literal

from projects.refusals import Refusal


class OutsideWorktree(Refusal):
    """The path is not an ordinary file or directory of the worktree."""

    def __init__(self, path: str | Path, reason: str = "is outside the worktree") -> None:
        super().__init__("outside_worktree", f"{str(path)!r} {reason}.")


def resolve(root: Path, path: str | Path) -> Path:
    """Return the real location of `path`, which need not exist yet, inside `root`."""
    root = root.resolve()
    try:
        target = Path(os.path.realpath(root / path))
        if not target.is_relative_to(root):
            raise OutsideWorktree(path)
        if any(part.casefold() == ".git" for part in target.relative_to(root).parts):
            raise OutsideWorktree(path, "belongs to git itself")
        # After a loop of links, realpath gives up and leaves later links unresolved.
        if Path(os.path.realpath(target)) != target:
            raise OutsideWorktree(path, "goes through a loop of links")
        mode = target.stat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return target
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise OutsideWorktree(path, f"is not a usable path: {reason}") from None
    if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
        raise OutsideWorktree(path, "is a pipe, a socket or a device")
    return target


def open_file(root: Path, path: str | Path, mode: Literal["rb", "wb"] = "rb") -> BinaryIO:
    """Open a file inside `root`; for writing, create it and its directories.

    Each directory is entered without following links, so a command that runs meanwhile
    cannot swap one in between the check and the use.
    """
    *parents, name = resolve(root, path).relative_to(root.resolve()).parts or (".",)
    directory = os.open(root, os.O_RDONLY | os.O_DIRECTORY)

    def opener(name: str, flags: int) -> int:
        return os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o666, dir_fd=directory)

    try:
        for parent in parents:
            if mode == "wb":
                with suppress(FileExistsError):
                    os.mkdir(parent, dir_fd=directory)
            outer, directory = directory, opener(parent, os.O_RDONLY | os.O_DIRECTORY)
            os.close(outer)
        return open(name, mode, opener=opener)
    finally:
        os.close(directory)


def is_stored_as_file(root: Path, path: str) -> bool:
    """Whether git would see a file or a link at `path`, with no link among its directories."""
    target = root / path
    if Path(os.path.realpath(target.parent)) != target.parent:
        return False
    return target.is_symlink() or target.is_file()


def is_directory(root: Path, path: str) -> bool:
    """Whether there is one at `path`, reached through no link."""
    return Path(os.path.realpath(root / path)) == root / path and (root / path).is_dir()


def delete(path: Path) -> None:
    """Delete whatever is at `path`, read-only directories included. Links are not followed."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        path.chmod(0o700)
        for parent, names, _ in os.walk(path):
            for directory in (Path(parent, name) for name in names):
                if not directory.is_symlink():
                    directory.chmod(0o700)
        shutil.rmtree(path)


def delete_with_records(path: Path) -> None:
    """Delete a folder last, after all that is kept beside it as `PATH.*`."""
    for each in (*path.parent.glob(f"{glob.escape(path.name)}.*"), path):
        delete(each)
