"""Run a command, hold it to its ceilings, and see to it that none of its processes outlives it.

Run as `python -I -S reaper.py REPORT MEMORY PROCESSES DISK SCRATCH FOLDER... -- COMMAND...`, so it
uses the standard library alone. The name of a ceiling that is passed goes to the descriptor REPORT.
Standard input is a pipe from the server. Anything on it means stop, and so does its closing,
which the kernel does even when the server is killed outright.
"""

import ctypes
import os
import select
import signal
import sys
import time
from contextlib import suppress

TYPE_CHECKING = False  # Importing typing would slow every command.
if TYPE_CHECKING:
    from runs.workspace.sandbox.usage import ProcessTree, Watch
else:
    sys.path.append(os.path.dirname(__file__))  # noqa: PTH120
    from usage import ProcessTree, Watch

PR_SET_CHILD_SUBREAPER = 36
KILLED = 128 + signal.SIGKILL
LOOK_SECONDS = 0.2


def main(report: int, watch: Watch, scratch: str, command: list[str]) -> int:
    if sys.platform == "linux":
        # Orphans become our children and not init's, so a daemon cannot slip away.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    server = os.getppid()
    os.set_inheritable(report, False)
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
        try:
            code, ceiling = wait_for(child, signals, server, watch)
        finally:
            end_descendants(child)
        if ceiling := ceiling or watch.last_look():
            watch.strays.remove()
            os.write(report, ceiling.encode())
        return KILLED if ceiling else code
    finally:
        pipe_closed = select.select([0], [], [], 0)[0] and not os.read(0, 1)
        if pipe_closed or os.getppid() != server:
            import shutil  # Only now, since importing it would slow every command.

            shutil.rmtree(scratch, ignore_errors=True)


def wait_for(child: int, signals: int, server: int, watch: Watch) -> tuple[int, str]:
    """The exit code, and the ceiling that was passed, if any."""
    look_at = time.monotonic() + LOOK_SECONDS
    # A fork of the server may hold the pipe open, so the parent is watched as well.
    while os.getppid() == server:
        patience = max(0, look_at - time.monotonic())
        ready, _, _ = select.select([sys.stdin, signals], [], [], patience)
        if sys.stdin in ready or (ready and set(os.read(signals, 4096)) != {signal.SIGCHLD}):
            break
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == child:
                code = os.waitstatus_to_exitcode(ended[1])
                return code if code >= 0 else 128 - code, ""
        if time.monotonic() >= look_at:
            if ceiling := watch.look():
                return KILLED, ceiling
            look_at = time.monotonic() + LOOK_SECONDS
    return KILLED, ""


def end_descendants(group: int) -> None:
    """Kill the process group, then all that had left it, until we have no children."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
    tree = ProcessTree()
    with suppress(ChildProcessError):
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                for pid in tree.read():
                    with suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
                select.select([], [], [], 0.002)


if __name__ == "__main__":
    report, memory, processes, disk = map(int, sys.argv[1:5])
    end = sys.argv.index("--")
    folders, command = sys.argv[5:end], sys.argv[end + 1 :]
    sys.exit(main(report, Watch(memory, processes, disk, folders), folders[0], command))
