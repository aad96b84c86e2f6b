"""Reading a ref from git's own files, which spares a process. Only git ever writes one."""

import os
import re
from pathlib import Path

OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
# A name that git accepts, and that means the same to every file system.
PLAIN_NAME = re.compile(r"\w[\w-]*(/\w[\w-]*)*", re.ASCII)


class AskGit(Exception):
    """The ref has an unusual name, points to another, or is stored in some other way."""


def read_ref(git_directory: Path, ref: str) -> str | None:
    """Loose before packed, as git reads them: it packs a ref before it deletes the loose one."""
    if not PLAIN_NAME.fullmatch(ref) or (git_directory / "reftable").exists():
        raise AskGit
    try:
        found = _loose(git_directory, ref) or _packed(git_directory, ref)
    except (OSError, UnicodeError) as error:
        raise AskGit from error
    if found is not None and not OBJECT_ID.fullmatch(found):
        raise AskGit
    return found


def _loose(git_directory: Path, ref: str) -> str | None:
    place = git_directory
    for name in ref.split("/"):
        # Listed, not opened: a file system that ignores case would take Main for main.
        if name not in os.listdir(place):  # noqa: PTH208
            return None
        place /= name
    return None if place.is_dir() else place.read_text().strip()


def _packed(git_directory: Path, ref: str) -> str | None:
    try:
        listing = (git_directory / "packed-refs").read_bytes()
    except FileNotFoundError:
        return None
    before, found, _ = listing.partition(f" {ref}\n".encode())
    return before.rpartition(b"\n")[2].decode() if found else None
