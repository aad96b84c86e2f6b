"""Watching one command: its output, its time limit, its ceilings, and the request to stop."""

import os
import selectors
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import IO

from django.conf import settings

from projects.base.faults import FaultPoint
from runs.workspace.sandbox.output import Output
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
        while not (timed_out or stopped) and _collect(pipe, output.add) and reaper.poll() is None:
            timed_out = time.monotonic() - started >= timeout
            stopped = not timed_out and should_stop()
        _stop(reaper)
        _collect(pipe, output.add)
        result = _result(reaper, output, report.ceiling, started)
    return replace(result, timed_out=timed_out, stopped=stopped)


def _result(
    reaper: subprocess.Popen[bytes], output: Output, ceiling: str, started: float
) -> CommandResult:
    if ceiling:
        output.add(f"\n{Ceiling(ceiling).explanation}\n".encode())
    return CommandResult(
        exit_code=reaper.returncode if reaper.returncode >= 0 else 128 - reaper.returncode,
        output=output.text(),
        truncated=output.omitted > 0,
        timed_out=False,
        stopped=False,
        seconds=time.monotonic() - started,
        ceiling=ceiling,
    )


def with_notes(output: str, notes: Sequence[str]) -> str:
    """What the sandbox has to say follows the output, each note on a line of its own."""
    gap = "\n" if notes and output and not output.endswith("\n") else ""
    return output + gap + "".join(f"[{note}]\n" for note in notes)


class Background:
    """A command that goes on by itself. A thread takes its output, so it never waits to print."""

    def __init__(self, reaper: subprocess.Popen[bytes], report: Report, limit: int) -> None:
        self._reaper, self._report, self._limit = reaper, report, limit
        self._output, self._unfinished_line, self._lock = Output(limit), b"", threading.Lock()
        self.notes: Sequence[str] = ()
        """The sandbox may add to them. Each is read once."""
        self._notes_read, self._started = 0, time.monotonic()
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def wait(self, seconds: float, should_stop: Callable[[], bool]) -> None:
        """Until it ends, at the longest."""
        deadline = time.monotonic() + seconds
        while self.is_running and time.monotonic() < deadline and not should_stop():
            self._thread.join(POLL_SECONDS)

    def stop(self) -> None:
        _stop(self._reaper)
        self._thread.join()

    def read(self) -> str | CommandResult:
        """The lines that it has printed since the last reading; once it has ended, as a result."""
        is_running = self.is_running
        with self._lock:
            output, self._output = self._output, Output(self._limit)
        notes = self.notes[self._notes_read :]
        self._notes_read += len(notes)
        if is_running:
            return with_notes(output.text(), notes)
        result = _result(self._reaper, output, self._report.ceiling, self._started)
        return replace(result, output=with_notes(result.output, notes))

    def _follow(self) -> None:
        assert self._reaper.stdout is not None
        pipe = self._reaper.stdout.fileno()
        while _collect(pipe, self._add) and self._reaper.poll() is None:
            pass
        self._reaper.wait()
        _collect(pipe, self._add)
        with self._lock:
            self._output.add(self._unfinished_line)

    def _add(self, chunk: bytes) -> None:
        """Whole lines, so that no reading ends inside a character or a secret."""
        text = self._unfinished_line + chunk
        end = text.rfind(b"\n") + 1 or (len(text) if len(text) > CHUNK_BYTES else 0)
        self._unfinished_line = text[end:]
        with self._lock:
            self._output.add(text[:end])


@contextmanager
def in_background(
    command: list[str],
    *,
    directory: Path,
    policy: Policy,
    environment: Mapping[str, str],
    max_output_bytes: int,
    descriptors: tuple[int, ...] = (),
) -> Iterator[Background]:
    """Run `command` under the reaper until it ends, or the block does."""
    with _reaper(command, directory, policy, environment, pass_fds=descriptors) as (reaper, report):
        background = Background(reaper, report, max_output_bytes)
        try:
            yield background
        finally:
            background.stop()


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


def _collect(pipe: int, add: Callable[[bytes], None]) -> bool:
    """Read for one polling interval. False means that the pipe has closed."""
    deadline = time.monotonic() + POLL_SECONDS
    with selectors.DefaultSelector() as selector:
        selector.register(pipe, selectors.EVENT_READ)
        while selector.select(deadline - time.monotonic()):
            chunk = os.read(pipe, CHUNK_BYTES)
            if not chunk:
                return False
            add(chunk)
            if time.monotonic() >= deadline:
                break
    return True
