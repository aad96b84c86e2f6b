"""Measuring what a command uses: its processes, their memory, and what they add to the disk.

The reaper imports this for every command, so it uses only the quickest of the standard library.
Resource limits would not do: RLIMIT_AS counts the address space that Node, Go and the JVM merely
reserve, RLIMIT_NPROC counts a whole account and spares root, and RLIMIT_FSIZE is for one file.
"""

# Importing pathlib would slow every command.
# ruff: noqa: PTH108, PTH115, PTH116, PTH123, PTH208

import os
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

SHARED_MEMORY = "/dev/shm/"
SMALLEST_FILE = 4096  # So that empty files, which use up inodes, count too.
SLICE_SECONDS = 0.05
RECOUNT_SECONDS = 1
REST_PER_SECOND_COUNTED = 50


class Watch:
    """Made just before the command starts. The ceilings are in bytes, and in threads."""

    def __init__(self, memory: int, processes: int, disk: int, folders: list[str]) -> None:
        self.strays, self._tree = StrayFiles(), ProcessTree()
        self._memory, self._processes, self._disk = memory, processes, disk
        self._folders = Folders(folders)

    def look(self) -> str:
        """The name of a ceiling that the running command has passed, if any."""
        tree = self._tree.read()
        if sum(status.get("Threads", 1) for status in tree.values()) > self._processes:
            return "processes"
        # The exact figure is slow to get, and never larger than the rough one.
        if (
            sum(map(_rough_memory, tree.values())) > self._memory
            and sum(map(_exact_memory, tree)) > self._memory
        ):
            return "memory"
        room = self._disk - self.strays.size(tree)
        self._folders.go_on_counting(room)
        return "disk" if self._folders.added > room else ""

    def last_look(self) -> str:
        """A file can be made in an instant, and outlasts its command."""
        room = self._disk - self.strays.size([])
        self._folders.finish_counting(room)
        return "disk" if self._folders.added > room else ""


class ProcessTree:
    """The descendants of this process. Without /proc there seem to be none."""

    def __init__(self) -> None:
        self._strangers: set[int] = set()

    def read(self) -> dict[int, dict[str, int]]:
        """The figures in each one's status file, by its id."""
        alive = {int(name) for name in _names_in("/proc") if name.isdigit()}
        self._strangers &= alive
        statuses = {pid: _figures(f"/proc/{pid}/status") for pid in alive - self._strangers}
        children: dict[int, list[int]] = {}
        for pid, status in statuses.items():
            if status and pid != os.getpid():
                children.setdefault(status["PPid"], []).append(pid)
        # One whose parent ended just now is in neither family, and is read again next time.
        self._strangers.update(_descendants([0, *self._strangers], children))
        return {pid: statuses[pid] for pid in _descendants([os.getpid()], children)}


def _descendants(parents: list[int], children: dict[int, list[int]]) -> Iterator[int]:
    while parents:
        found = children.pop(parents.pop(), [])
        parents += found
        yield from found


def _rough_memory(status: dict[str, int]) -> int:
    """Mapped files are left out, since the kernel can drop their pages."""
    return 1024 * sum(status.get(name, 0) for name in ("RssAnon", "RssShmem", "VmSwap"))


def _exact_memory(pid: int) -> int:
    """A page that forks share is divided among them. A process may forbid this reading."""
    shares = _figures(f"/proc/{pid}/smaps_rollup")
    if "Pss_Anon" not in shares:
        return _rough_memory(_figures(f"/proc/{pid}/status"))
    return 1024 * (shares["Pss_Anon"] + shares["Pss_Shmem"] + shares["SwapPss"])


def _figures(path: str) -> dict[str, int]:
    with suppress(OSError), open(path, "rb") as file:
        rows = [line.split() for line in file.read().split(b"\n")]
        return {row[0][:-1].decode(): int(row[1]) for row in rows if row[1:] and row[1].isdigit()}
    return {}


class Folders:
    """How much has been added to some folders.

    Counting them before each command would be slow. So the first count comes later, and works out
    their earlier size: what has changed since is new, as far as the disks have filled meanwhile.
    """

    def __init__(self, folders: list[str]) -> None:
        self.added = 0
        self._folders = folders
        self._disks = list({os.stat(folder).st_dev: folder for folder in folders}.values())
        self._free = self._free_space()
        self._started = time.time() - 0.02  # A file's times come from a coarser clock.
        self._size_before: int | None = None
        self._count: Iterator[None] | None = None
        self._due = time.monotonic() + RECOUNT_SECONDS

    def go_on_counting(self, room: int) -> None:
        """Count for a moment only, so that a large folder does not hold up the other ceilings."""
        if not self._count and (time.monotonic() > self._due or self._may_be_over(room)):
            self._count = self._counting()
        deadline = time.monotonic() + SLICE_SECONDS
        for _ in self._count or ():
            if time.monotonic() > deadline:
                return
        self._count = None

    def finish_counting(self, room: int) -> None:
        if self._may_be_over(room):
            for _ in self._counting():
                pass

    def _may_be_over(self, room: int) -> bool:
        """Anyone may have filled the disks, so this is only a reason to count."""
        return self.added + self._filled() > room

    def _counting(self) -> Iterator[None]:
        free, began = self._free_space(), time.process_time()
        size = changed = 0
        for file in _files_in(self._folders):
            size += _size(file)
            changed += _size(file) if file.st_ctime >= self._started else 0
            yield
        if self._size_before is None:
            self._size_before = size - min(changed, self._filled())
        self.added, self._free = size - self._size_before, free
        rest = (time.process_time() - began) * REST_PER_SECOND_COUNTED
        self._due = time.monotonic() + max(rest, RECOUNT_SECONDS)

    def _filled(self) -> int:
        """The space that the disks have lost since the last count."""
        return sum(
            max(0, self._free.get(disk, 0) - now) for disk, now in self._free_space().items()
        )

    def _free_space(self) -> dict[str, int]:
        free = {}
        for folder in self._disks:
            with suppress(OSError):
                disk = os.statvfs(folder)
                free[folder] = disk.f_bfree * disk.f_frsize
        return free


def _files_in(folders: list[str]) -> Iterator[os.stat_result]:
    """Each file and folder once, however many names it has. Links are not followed."""
    waiting, seen = list(folders), set()
    while waiting:
        folder = waiting.pop()
        for name in _names_in(folder):
            with suppress(OSError):
                file = os.lstat(f"{folder}/{name}")
                if (file.st_dev, file.st_ino) not in seen:
                    if stat.S_ISDIR(file.st_mode):
                        waiting.append(f"{folder}/{name}")
                    if file.st_nlink > 1:
                        seen.add((file.st_dev, file.st_ino))
                    yield file


class StrayFiles:
    """Files in none of a command's folders: those deleted but still open, and new ones in /dev/shm.

    The whole machine may share /dev/shm, so a file there counts once a process is seen writing it.
    """

    def __init__(self) -> None:
        self._earlier = {SHARED_MEMORY + name for name in _names_in(SHARED_MEMORY)}
        self._shared: dict[str, tuple[int, int]] = {}

    def size(self, processes: Iterable[int]) -> int:
        sizes = {}
        for link in (f"/proc/{p}/fd/{n}" for p in processes for n in _names_in(f"/proc/{p}/fd")):
            with suppress(OSError):
                path = os.readlink(link)
                is_new = path.startswith(SHARED_MEMORY) and path not in self._earlier
                is_deleted = path.endswith(" (deleted)")
                if (is_new or is_deleted) and os.lstat(link).st_mode & stat.S_IWUSR:
                    file = os.stat(link)
                    if not file.st_nlink:
                        sizes[file.st_dev, file.st_ino] = _size(file)
                    else:
                        self._shared[path] = file.st_dev, file.st_ino
        return sum(sizes.values()) + sum(_size(file) for _, file in self._still_shared())

    def remove(self) -> None:
        """What stays in /dev/shm holds memory until the machine restarts."""
        for path, _ in self._still_shared():
            with suppress(OSError):
                os.unlink(path)

    def _still_shared(self) -> Iterator[tuple[str, os.stat_result]]:
        for path, identity in self._shared.items():
            with suppress(OSError):
                file = os.lstat(path)
                if (file.st_dev, file.st_ino) == identity:
                    yield path, file


def _size(file: os.stat_result) -> int:
    return max(file.st_blocks * 512, SMALLEST_FILE)


def _names_in(folder: str) -> list[str]:
    with suppress(OSError):
        return os.listdir(folder)
    return []
