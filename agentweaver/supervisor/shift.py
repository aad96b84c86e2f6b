"""The task in which a worker of the runs cluster drives runs. One is on shift at any time."""

import fcntl
import gc
import os
import time
from functools import cache, partial
from tempfile import TemporaryFile

from agentweaver.supervisor.leaving import is_leaving
from agentweaver.supervisor.reports import Reporter
from runs.worker.driver import Driver
from runs.worker.jobs import drive_runs

SHIFT_SECONDS = 3000

# Opened before the cluster forks. A POSIX lock is one process's own, and ends with it.
_duty = TemporaryFile()  # noqa: SIM115


def take_shift(report: Reporter) -> None:
    """Returns at once if another worker of this cluster has it."""
    try:
        fcntl.lockf(_duty, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return
    driver, end = Driver(partial(report, "ticked", os.getpid())), time.monotonic() + SHIFT_SECONDS
    try:
        _warm_up()
        drive_runs(driver, lambda: is_leaving() or time.monotonic() > end)
    finally:
        fcntl.lockf(_duty, fcntl.LOCK_UN)
        driver.retire()


@cache
def _warm_up() -> None:
    import runs.steps  # noqa: F401 (Now, and not while the first run waits.)

    gc.freeze()  # Or each full collection would walk through all of that, with every run halted.
