"""Run a command, and see to it that none of its processes outlives it.

Run as `python -I -S warden.py SCRATCH COMMAND...`, so it uses the standard library alone.
Standard input is a pipe from the server. Anything on it means stop, and so does its closing,
which the kernel does even when the server is killed outright.
"""

import ctypes
import os
import select
import signal
import sys
from contextlib import suppress

PR_SET_CHILD_SUBREAPER = 36
KILLED = 128 + signal.SIGKILL


def main(scratch: str, command: list[str]) -> int:
    if sys.platform == "linux":
        # Orphans become our children and not init's, so a daemon cannot slip away.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    server = os.getppid()
    signals, notify = os.pipe()
    os.set_blocking(notify, False)
    signal.set_wakeup_fd(notify)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    child = os.posix_spawn(
        command[0],
        command,
        os.environ,
        file_actions=[(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)],
        setpgroup=0,
        setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),
    )
    try:
        return wait_for(child, signals, server)
    finally:
        end_descendants(child)
        pipe_closed = select.select([0], [], [], 0)[0] and not os.read(0, 1)
        if pipe_closed or os.getppid() != server:
            import shutil  # Only now, since importing it would slow every command.

            shutil.rmtree(scratch, ignore_errors=True)


def wait_for(child: int, signals: int, server: int) -> int:
    # A fork of the server may hold the pipe open, so the parent is watched as well.
    while os.getppid() == server:
        ready, _, _ = select.select([sys.stdin, signals], [], [], 0.5)
        if sys.stdin in ready or (ready and set(os.read(signals, 4096)) != {signal.SIGCHLD}):
            break
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == child:
                code = os.waitstatus_to_exitcode(ended[1])
                return code if code >= 0 else 128 - code
    return KILLED


def end_descendants(group: int) -> None:
    """Kill the process group, then each orphan that falls to us, until we have no children."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
    with suppress(ChildProcessError):
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                for pid in children():
                    with suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
                select.select([], [], [], 0.002)


def children() -> list[int]:
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else ()):  # noqa: PTH208
        with suppress(OSError), open(f"/proc/{pid}/stat", "rb") as status:  # noqa: PTH123
            if int(status.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(pid))
    return found


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
