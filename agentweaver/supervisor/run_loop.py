"""The django-q2 task in which a worker claims its cluster's work. One runs at any time."""

import fcntl
import gc
import os
import time
from functools import cache, partial
from tempfile import TemporaryFile

from django.db import connection

from agentweaver.supervisor import background  # noqa: F401
from agentweaver.supervisor.leaving import is_leaving
from agentweaver.supervisor.reports import Reporter
from projects.jobs import claiming, tasks
from runs.worker.driver import Driver
from runs.worker.jobs import drive_runs

# No shorter, or both workers could be finishing a task with neither in the loop.
LOOP_SECONDS = claiming.TIME_LIMIT_SECONDS

# Opened before the cluster forks. A POSIX lock is one process's own, and ends with it.
_lock_file = TemporaryFile()  # noqa: SIM115


def run_loop(cluster: str, report: Reporter) -> None:
    """Returns at once if another worker of this cluster is in it."""
    try:
        fcntl.lockf(_lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return
    on_tick, end = partial(report, "ticked", os.getpid()), time.monotonic() + LOOP_SECONDS
    worker = claiming.Runner(on_tick) if cluster == tasks.CLUSTER else Driver(on_tick)

    def is_over() -> bool:
        return is_leaving() or time.monotonic() > end

    try:
        if isinstance(worker, Driver):
            _warm_up()
            drive_runs(worker, is_over)
        else:
            worker.work(is_over)
    finally:
        fcntl.lockf(_lock_file, fcntl.LOCK_UN)
        worker.retire()
        connection.close()


@cache
def _warm_up() -> None:
    import runs.steps.performing  # noqa: F401 (Now, and not while the first run waits.)

    gc.freeze()  # Or each full collection would walk through all of that, with every run halted.
