"""A worker gets SIGKILL at every fault point, by every route through the code that reaches it."""

import json
import signal
from itertools import count

import pytest

from projects.base.faults import FaultPoint
from tests.support.faults.conditions import assert_nothing_lost, finished_calls
from tests.support.faults.workers import OUTWARD, expire_leases, fork, signal_at_new_site, site_of
from tests.support.faults.workload import KINDS
from tests.support.runs import work

pytestmark = pytest.mark.slow


class Sweep:
    """Each worker dies at the first site where none has died, and the next takes the run up."""

    def __init__(self, workload, record):
        self.workload, self.record = workload, record
        self.sites = set()
        self.calls_cut_off = 0
        self.commits = count()

    def carry_out(self, kind):
        """Returns whether any worker died."""
        job, known = self.workload.start(kind), len(self.sites)
        self._work(job.run)
        self.workload.checkout.commit({"moved.txt": str(next(self.commits))})
        assert self.workload.approve_reviews(), job.family.values("status", "status_message")
        self._work(job.run)
        return len(self.sites) > known

    def _work(self, run):
        def doomed():
            signal_at_new_site(signal.SIGKILL, self.sites, self.record, site_of)
            work(run)

        while (worker := fork(doomed)).join() or worker.exitcode:
            assert worker.exitcode == -signal.SIGKILL
            self.sites.add(site := json.loads(self.record.read_text()))
            cut_off = len(self.workload.model.requests) - finished_calls().count()
            # A death costs only the call that it was within, and that of a review beside it.
            is_shared = run.steps.filter(ended_at=None).count() > 1
            in_flight = ("built_in/responses.py" in site) + is_shared
            assert cut_off - self.calls_cut_off <= in_flight, site
            self.calls_cut_off = cut_off
            expire_leases()


def test_a_kill_at_any_fault_point_loses_nothing(workload, side_by_side, tmp_path):
    workload.warm_up()
    sweep = Sweep(workload, tmp_path / "site.json")

    for kind in KINDS:
        # A death can change the way on, so a kind is repeated until one job meets no new site.
        while sweep.carry_out(kind):
            assert_nothing_lost(workload, sweep.calls_cut_off)
    assert sweep.carry_out("careful")

    assert_nothing_lost(workload, sweep.calls_cut_off)
    assert {site.split()[0] for site in sweep.sites} == set(FaultPoint) - OUTWARD
    print(f"{len(sweep.sites)} kills over {len(workload.jobs)} jobs")  # noqa: T201
