"""Watching one command: its output, its time limit, its ceilings, and the request to stop."""

import os
import selectors
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import IO

from django.conf import settings

from projects.base.faults import FaultPoint
from runs.workspace.sandbox.policy import Policy

MEGABYTE = 1024 * 1024
REAPER = Path(__file__).with_name("reaper.py")
POLL_SECONDS = 0.1
CHUNK_BYTES = 64 * 1024
COMPLAINT_BYTES = 2000


class Ceiling(StrEnum):
    """How much one command may use, together with every process that it starts."""

    MEMORY = "memory"
    PROCESSES = "processes"
    DISK = "disk"

    @property
    def setting(self) -> str:
        unit = "" if self is Ceiling.PROCESSES else "_MB"
        return f"AGENTWEAVER_COMMAND_{self.name}{unit}"

    @property
    def amount(self) -> int:
        """In bytes, or in processes and threads."""
        return int(getattr(settings, self.setting)) * (1 if self is Ceiling.PROCESSES else MEGABYTE)

    @property
    def explanation(self) -> str:
        figure = f"{getattr(settings, self.setting):,}"
        what = {
            Ceiling.MEMORY: f"the memory ceiling of {figure} MB",
            Ceiling.PROCESSES: f"the ceiling of {figure} processes and threads",
            Ceiling.DISK: f"the disk ceiling of {figure} MB; what it wrote in the worktree remains",
        }
        return f"It was stopped at {what[self]}. A site admin can raise {self.setting}."


@dataclass(frozen=True)
class CommandResult:
    exit_code: int  # As in a shell: 128 + N after signal N, so 137 when it was cut short.
    output: str
    truncated: bool
    timed_out: bool
    stopped: bool
    seconds: float
    ceiling: str = ""
    """The ``Ceiling`` that it passed, if any. The output then ends with an explanation."""


class Output:
    """The start and the end of a stream, within a limit."""

    def __init__(self, limit: int) -> None:
        self._head_limit, self._tail_limit = limit // 2, limit - limit // 2
        self._head, self._tail = bytearray(), bytearray()
        self.omitted = 0

    def add(self, chunk: bytes) -> None:
        room = self._head_limit - len(self._head)
        self._head += chunk[:room]
        self._tail += chunk[room:]
        excess = max(0, len(self._tail) - self._tail_limit)
        del self._tail[:excess]
        self.omitted += excess

    def text(self) -> str:
        gap = f"\n[... {self.omitted:,} bytes omitted ...]\n".encode() if self.omitted else b""
        text = (self._head + gap + self._tail).decode(errors="replace")
        return text.replace("\0", "\N{REPLACEMENT CHARACTER}")  # PostgreSQL cannot store NUL.


class Report:
    """The pipe on which the reaper names the ceiling that a command has passed."""

    def __init__(self, pipe: IO[bytes]) -> None:
        os.set_blocking(pipe.fileno(), False)
        self._pipe, self._name = pipe, b""

    @property
    def ceiling(self) -> str:
        self._name += self._pipe.read() or b""
        return self._name.decode()


def supervise(
    command: list[str],
    *,
    directory: Path,
    policy: Policy,
    environment: Mapping[str, str],
    timeout: float,
    max_output_bytes: int,
    should_stop: Callable[[], bool],
) -> CommandResult:
    """Run `command` under the reaper. When this returns or raises, all its processes are gone.

    What it adds to the policy's scratch and writable folders counts towards the disk ceiling.
    """
    output, started = Output(max_output_bytes), time.monotonic()
    timed_out = stopped = False
    with _reaper(command, directory, policy, environment) as (reaper, report):
        assert reaper.stdout is not None
        pipe = reaper.stdout.fileno()
        while not (timed_out or stopped) and _collect(pipe, output) and reaper.poll() is None:
            timed_out = time.monotonic() - started >= timeout
            stopped = not timed_out and should_stop()
        _stop(reaper)
        _collect(pipe, output)
        if ceiling := report.ceiling:
            output.add(f"\n{Ceiling(ceiling).explanation}\n".encode())
    return CommandResult(
        exit_code=reaper.returncode if reaper.returncode >= 0 else 128 - reaper.returncode,
        output=output.text(),
        truncated=output.omitted > 0,
        timed_out=timed_out,
        stopped=stopped,
        seconds=time.monotonic() - started,
        ceiling=ceiling,
    )


@dataclass(frozen=True)
class Peer:
    """A running program that is spoken to over its standard input and output."""

    stdin: IO[bytes]
    stdout: IO[bytes]
    stderr: IO[bytes]
    report: Report

    @property
    def ceiling(self) -> str:
        """The ``Ceiling`` that it has passed, if any. It is known once `stdout` has closed."""
        return self.report.ceiling

    def complaint(self) -> str:
        """Why it was stopped, or else the end of what it has written to its standard error."""
        if self.ceiling:
            return Ceiling(self.ceiling).explanation
        file = self.stderr.fileno()
        start = max(0, os.fstat(file).st_size - COMPLAINT_BYTES)
        return os.pread(file, COMPLAINT_BYTES, start).decode(errors="replace").strip()


@contextmanager
def attend(
    command: list[str],
    *,
    directory: Path,
    policy: Policy,
    environment: Mapping[str, str],
) -> Iterator[Peer]:
    """Run `command` under the reaper for as long as the block lasts."""
    with ExitStack() as stack:
        theirs, ours = os.pipe()
        stdin = stack.enter_context(os.fdopen(ours, "wb", buffering=0))
        with os.fdopen(theirs, "rb"):
            stderr = stack.enter_context((policy.scratch / "stderr").open("a+b"))
            # The reaper's own input is its leash, so a shell puts the pipe in its place.
            redirected = ["/bin/sh", "-c", 'exec "$@" <"$0"', f"/dev/fd/{theirs}", *command]
            reaper, report = stack.enter_context(
                _reaper(redirected, directory, policy, environment, stderr, (theirs,))
            )
        assert reaper.stdout is not None
        yield Peer(stdin, reaper.stdout, stderr, report)


@contextmanager
def _reaper(
    command: list[str],
    directory: Path,
    policy: Policy,
    environment: Mapping[str, str],
    stderr: IO[bytes] | int = subprocess.STDOUT,
    pass_fds: tuple[int, ...] = (),
) -> Iterator[tuple[subprocess.Popen[bytes], Report]]:
    ours, theirs = os.pipe()
    elsewhere = (path for path in policy.writable() if not path.is_relative_to(policy.scratch))
    folders = [policy.scratch, *elsewhere]
    orders = [theirs, *(ceiling.amount for ceiling in Ceiling), *folders, "--", *command]
    with (
        os.fdopen(ours, "rb", buffering=0) as pipe,
        os.fdopen(theirs, "wb"),
        subprocess.Popen(
            [sys.executable, "-I", "-S", str(REAPER), *map(str, orders)],
            cwd=directory,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            pass_fds=(*pass_fds, theirs),
            bufsize=0,
            start_new_session=True,  # So that it survives a kill of the server's process group.
        ) as reaper,
    ):
        try:
            FaultPoint.COMMAND_STARTED.reach()
            yield reaper, Report(pipe)
        finally:
            _stop(reaper)
    FaultPoint.COMMAND_ENDED.reach()


def _stop(reaper: subprocess.Popen[bytes]) -> None:
    assert reaper.stdin is not None
    with suppress(BrokenPipeError):
        reaper.stdin.write(b"stop")
    reaper.wait()


def _collect(pipe: int, output: Output) -> bool:
    """Read for one polling interval. False means that the pipe has closed."""
    deadline = time.monotonic() + POLL_SECONDS
    with selectors.DefaultSelector() as selector:
        selector.register(pipe, selectors.EVENT_READ)
        while selector.select(deadline - time.monotonic()):
            chunk = os.read(pipe, CHUNK_BYTES)
            if not chunk:
                return False
            output.add(chunk)
            if time.monotonic() >= deadline:
                break
    return True
