"""A worker stops past its lease, another takes its run, and then the first wakes up."""

import os
import signal

import pytest

from projects.base.faults import FaultPoint
from runs.models import Run
from tests.support.faults.conditions import assert_nothing_lost
from tests.support.faults.workers import OUTWARD, expire_leases, fork, signal_at_new_site
from tests.support.runs import work
from tests.support.server import wait_for

pytestmark = [pytest.mark.postgresql, pytest.mark.slow]

# Within a transaction it holds the run's row, so that nobody can take the run from it.
POINTS = sorted(set(FaultPoint) - OUTWARD - {FaultPoint.BEFORE_COMMIT})


def freeze_at(point, job, record):
    """A worker that has stopped at the point, or None if it finished without reaching it."""

    def doomed():
        signal_at_new_site(signal.SIGSTOP, (), record, lambda at, _: at == point and at)
        work(job.run)

    worker = fork(doomed)
    change = os.waitid(os.P_PID, worker.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
    if change.si_code == os.CLD_STOPPED:
        return worker
    worker.join()
    return None


def test_a_worker_that_wakes_past_its_lease_spoils_nothing(workload, tmp_path):
    workload.finish(workload.start("landing"))

    for point in POINTS:
        job = workload.start("landing")
        if not (frozen := freeze_at(point, job, tmp_path / "site")):
            workload.approve_reviews()
            frozen = freeze_at(point, job, tmp_path / "site")
        expire_leases()
        row = Run.objects.filter(pk=job.run.pk)
        events, token = row.values_list("last_sequence", "lease_token").get()

        successor = fork(work, job.run)
        wait_for(row.filter(lease_token__gt=token).exists)
        successor.join(0.5)
        if point != FaultPoint.RUN_CLAIMED:  # It has not touched the files yet.
            assert row.get().last_sequence == events, f"{point}: both worked on the files."
        os.kill(frozen.pid, signal.SIGCONT)
        frozen.join()
        successor.join()

        assert (frozen.exitcode, successor.exitcode) == (0, 0), point
        workload.finish(job)
        assert_nothing_lost(workload, calls_in_flight=1)
