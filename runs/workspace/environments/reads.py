"""Seeing which files of a folder a command opens."""

import os
import stat
import sys
import threading
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

POLL_SECONDS = 0.02


@dataclass
class Reads:
    files: set[str] = field(default_factory=set)
    folders: set[str] = field(default_factory=set)
    is_complete: bool = False
    """False where there is no inotify, or where it ran out of watches or lost events."""


@contextmanager
def watching(root: Path, folders: Collection[str]) -> Iterator[Reads]:
    """What is opened directly in these folders of `root`. It is known once the block has ended."""
    reads = Reads()
    with ExitStack() as stack:
        if sys.platform == "linux":
            with suppress(OSError):
                stack.enter_context(_inotify(root, folders, reads))
        if not reads.is_complete:
            stack.enter_context(_access_times(root, folders, reads))
        yield reads


@contextmanager
def _access_times(root: Path, folders: Collection[str], reads: Reads) -> Iterator[None]:
    """Second best: a file system may not keep them, and a command could put them back."""
    # An interrupted command may have been here, and left a link in a folder's place.
    places = [root / name for name in folders if (root / name).resolve() == root.resolve() / name]
    paths = [path for place in places for path in place.glob("*")]
    for path in paths:
        os.utime(path, ns=(0, path.lstat().st_mtime_ns), follow_symlinks=False)
    yield
    for path in paths:
        with suppress(OSError):
            if (status := path.lstat()).st_atime_ns:
                opened = reads.folders if stat.S_ISDIR(status.st_mode) else reads.files
                opened.add(str(path.relative_to(root)))


@contextmanager
def _inotify(root: Path, folders: Collection[str], reads: Reads) -> Iterator[None]:
    from inotify_simple import INotify, flags

    with INotify() as kernel:
        watched = {kernel.add_watch(root / folder, flags.OPEN): folder for folder in folders}
        reads.is_complete, is_over = True, threading.Event()

        def collect() -> None:
            for event in kernel.read(timeout=0):
                if event.mask & flags.Q_OVERFLOW:
                    reads.is_complete = False
                elif event.mask & flags.OPEN:
                    opened = reads.folders if event.mask & flags.ISDIR else reads.files
                    opened.add(os.path.normpath(Path(watched[event.wd], event.name)))

        def keep_up() -> None:
            while not is_over.wait(POLL_SECONDS):
                collect()

        thread = threading.Thread(target=keep_up, daemon=True)
        thread.start()
        try:
            yield
        finally:
            is_over.set()
            thread.join()
        collect()
