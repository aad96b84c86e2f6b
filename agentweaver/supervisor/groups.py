"""One life of one process group."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from agentweaver.supervisor.leaving import LEAVE
from agentweaver.supervisor.reports import Reports

GRACE_SECONDS = 3


class Group:
    def __init__(self, environment: Mapping[str, str], sockets: Sequence[int] = ()) -> None:
        self._pipe, their_end = os.pipe()
        os.set_blocking(self._pipe, False)
        inherited = [their_end, *sockets]
        try:
            self.leader = subprocess.Popen(
                # -P: a memory.py in the working directory must not shadow our package.
                [sys.executable, "-P", "-m", "agentweaver.supervisor", *map(str, inherited)],
                env={**os.environ, **environment},
                stdin=subprocess.PIPE,
                pass_fds=inherited,
                start_new_session=True,
            )
        finally:
            os.close(their_end)
        self.id = self.leader.pid
        self.started_at = time.monotonic()
        self.reports = Reports()

    def listen(self) -> None:
        with suppress(BlockingIOError):
            while data := os.read(self._pipe, 65536):
                self.reports.add(data)

    def ask_to_leave(self) -> None:
        self.leader.send_signal(LEAVE)

    def ask_to_stop(self) -> None:
        self._signal(signal.SIGTERM)

    def end(self) -> None:
        self.ask_to_stop()
        with suppress(subprocess.TimeoutExpired):
            self.leader.wait(GRACE_SECONDS)
        self._signal(signal.SIGKILL)
        self.leader.communicate()
        self.listen()
        os.close(self._pipe)

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies.
            os.killpg(self.id, number)


def is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True
