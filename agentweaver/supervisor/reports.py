"""What the processes of a group tell their supervisor, a line at a time, through one pipe."""

import os
import time
from dataclasses import dataclass, field
from typing import Literal

Word = Literal["alive", "busy", "ticked", "idle"]


@dataclass(frozen=True)
class Reporter:
    pipe: int

    def __call__(self, word: Word, number: int = 0) -> None:
        os.write(self.pipe, f"{word} {number}\n".encode())  # So short a write is atomic.


@dataclass
class Reports:
    """The state of one group, as far as it has been reported."""

    alive_at: float | None = None
    workers: int = 0
    busy_workers: set[int] = field(default_factory=set)
    ticked_at: dict[int, float] = field(default_factory=dict)
    """When each worker in the run loop last looked after its work."""
    _unfinished_line: bytes = b""

    def add(self, data: bytes) -> None:
        *lines, self._unfinished_line = (self._unfinished_line + data).split(b"\n")
        for line in lines:
            match line.decode().split():
                case ["alive", workers]:
                    self.alive_at, self.workers = time.monotonic(), int(workers)
                case ["busy", pid]:
                    self.busy_workers.add(int(pid))
                case ["ticked", pid]:
                    self.ticked_at[int(pid)] = time.monotonic()
                case ["idle", pid]:
                    self.ticked_at.pop(int(pid), None)
                    self.busy_workers.discard(int(pid))
