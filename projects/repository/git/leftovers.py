"""Git that is killed outright leaves its lock files, which then stop us and the user alike."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

MARKER = "agentweaver-at-work"
# Git holds these for milliseconds. Not so index.lock, which lasts while a commit's editor is open.
BRIEF_LOCKS = ("config.lock", "HEAD.lock", "packed-refs.lock", "packed-refs.new", "refs/**/*.lock")
SETTLE_SECONDS = 2


@contextmanager
def clearing_leftovers(git_directory: Path) -> Iterator[None]:
    """For the holder of the repository's lock, who finds a marker only if the last one died."""
    marker = git_directory / MARKER
    if marker.exists():
        _clear(git_directory, since=marker.stat().st_mtime_ns)
    marker.touch()
    try:
        yield
    finally:
        marker.unlink(missing_ok=True)


def _clear(git_directory: Path, since: int) -> None:
    """A lock from before the marker is not ours, and one that comes or goes has a living owner."""
    if suspects := _locks(git_directory, since):
        time.sleep(SETTLE_SECONDS)
        for lock, _ in suspects & _locks(git_directory, since):
            lock.unlink(missing_ok=True)


def _locks(git_directory: Path, since: int) -> set[tuple[Path, int]]:
    found = set()
    for pattern in BRIEF_LOCKS:
        for lock in git_directory.glob(pattern):
            with suppress(FileNotFoundError):
                found.add((lock, lock.stat().st_mtime_ns))
    return {(lock, written) for lock, written in found if written >= since}
