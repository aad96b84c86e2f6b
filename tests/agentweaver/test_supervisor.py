"""The supervisor's decisions. tests/end_to_end/ has it running real processes."""

import os
import subprocess
import time
from dataclasses import dataclass, field
from datetime import timedelta

import pytest

from agentweaver.supervisor import services
from agentweaver.supervisor.reports import Reports
from projects.jobs.claiming import owner_prefix
from projects.jobs.models import QueuedTask, from_now
from runs.models import Run
from runs.worker.claiming import claim


@dataclass
class FakeGroup:
    id: int = 4242
    status: int | None = None
    started_at: float = field(default_factory=lambda: time.monotonic())
    reports: Reports = field(default_factory=Reports)

    leader = property(lambda self: self)

    def poll(self):
        return self.status

    def listen(self):
        pass

    def end(self):
        pass


@pytest.fixture
def wait(monkeypatch):
    now = [1000.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])

    def advance(seconds):
        now[0] += seconds

    return advance


@pytest.fixture
def cluster(db, wait, monkeypatch):
    monkeypatch.setattr(services, "Group", lambda environment: FakeGroup())
    service = services.RunsService()
    service.tend()
    service.group.reports.add(b"alive 2\n")
    return service


def test_a_group_that_keeps_dying_waits_longer_each_time(cluster, wait):
    pauses = []
    for _ in range(7):
        cluster.group.status = 1
        cluster.tend()
        pauses.append(0)
        while cluster.group is None:
            wait(1)
            pauses[-1] += 1
            cluster.tend()

    assert pauses == [1, 2, 4, 8, 16, 30, 30]


@pytest.mark.parametrize(("busy", "survives"), [(0, False), (1, False), (2, True)])
def test_silence_is_a_wedge_unless_every_worker_is_busy(cluster, wait, busy, survives):
    for pid in [os.getpid(), os.getppid()][:busy]:
        cluster.group.reports.add(b"busy %d\n" % pid)

    wait(services.SILENCE_SECONDS + 1)
    cluster.tend()

    assert cluster.is_ready == survives


def test_a_worker_that_died_on_a_task_does_not_count_as_busy(cluster, wait):
    with subprocess.Popen(["true"]) as dead:
        cluster.group.reports.add(b"busy %d\nbusy %d\n" % (os.getpid(), dead.pid))

    wait(services.SILENCE_SECONDS + 1)
    cluster.tend()

    assert not cluster.is_ready


@pytest.mark.parametrize(("since", "survives"), [("", False), ("ticked", True), ("idle", True)])
def test_a_group_whose_run_loop_is_frozen_is_replaced_although_canaries_pass(
    cluster, settings, wait, since, survives
):
    cluster.group.reports.add(b"ticked %d\n" % os.getpid())

    wait(settings.AGENTWEAVER_LEASE_SECONDS + services.SILENCE_SECONDS + 1)
    cluster.group.reports.add(f"alive 2\n{since} {os.getpid()}\n".encode())
    cluster.tend()

    assert cluster.is_ready == survives


@pytest.mark.parametrize("crashed", [False, True])
def test_the_runs_of_an_ended_group_are_free_at_once_and_only_a_crash_counts(
    cluster, start, crashed
):
    ours, theirs = start(), start()
    claim(Run.objects.filter(pk=ours.pk), f"{owner_prefix(4242)}1", 1)
    claim(Run.objects.filter(pk=theirs.pk), f"{owner_prefix(42421)}1", 1)

    cluster.stop(crashed=crashed)

    leases = claim(Run.objects.all(), "next", 10)
    assert [(lease.run_id, lease.is_recovery) for lease in leases] == [(ours.pk, crashed)]


def test_the_tasks_of_an_ended_group_are_due_at_once(cluster):
    later = from_now(timedelta(hours=1))
    ours, _ = (
        QueuedTask.objects.create(lease_owner=f"{owner_prefix(group)}1", claimable_at=later)
        for group in (4242, 42421)
    )
    jobs = services.JobsService()
    jobs.tend()

    jobs.stop()

    assert list(QueuedTask.objects.due()) == [ours]


def test_a_report_may_arrive_in_pieces():
    reports = Reports()
    for byte in b"busy 12\nbusy 34":
        reports.add(bytes([byte]))

    assert reports.busy_workers == {12}
