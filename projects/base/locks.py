"""File locks that outlast a killed process for as long as its git commands do.

Git runs in a session of its own, so it survives its caller. It inherits the locks that the caller
holds, and whoever comes next waits for it rather than writing to the same files.
"""

import fcntl
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from math import inf
from pathlib import Path
from types import MappingProxyType

from filelock import lock_descriptor, unlock_descriptor

from projects.base.connections import release_connection

POLL_SECONDS = 0.02

_held: ContextVar[Mapping[Path, int]] = ContextVar("held", default=MappingProxyType({}))


class StillHeld(Exception):
    """The lock did not come free in time."""


@contextmanager
def hold(path: Path, timeout: float = inf) -> Iterator[None]:
    """A lock across threads and processes, which the thread that holds it may take again."""
    if is_held(path):
        yield
        return
    with path.open("a") as file:
        deadline = time.monotonic() + timeout
        while not lock_descriptor(file.fileno(), blocking=False):
            if time.monotonic() > deadline:
                raise StillHeld(path)
            release_connection()  # The holder may need it to get on.
            if timeout == inf:  # The kernel wakes us, and a long queue costs nothing meanwhile.
                fcntl.flock(file, fcntl.LOCK_EX)
                break
            time.sleep(POLL_SECONDS)
        token = _held.set({**_held.get(), path: file.fileno()})
        try:
            yield
        finally:
            _held.reset(token)
            unlock_descriptor(file.fileno())  # Closing would leave it to a daemon that git started.


def is_held(path: Path) -> bool:
    """Whether this thread holds it."""
    return path in _held.get()


def held_descriptors() -> list[int]:
    return list(_held.get().values())
