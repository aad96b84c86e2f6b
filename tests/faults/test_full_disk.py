"""The disk under the worktrees and the repository really fills up, at each kind of fault point."""

import os
import subprocess
from contextlib import suppress

import pytest

from projects.base import faults
from projects.base.faults import FaultPoint
from tests.support.faults.conditions import assert_nothing_lost
from tests.support.repositories import Checkout
from tests.support.runs import work

pytestmark = pytest.mark.slow

DISK_MIB = 80


@pytest.fixture
def disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={DISK_MIB}m", "tmpfs", disk]
    if subprocess.run(mount, capture_output=True).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Only root can mount a small disk")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.fixture
def checkout(disk, home, settings):
    settings.AGENTWEAVER_HOME = disk / "home"
    settings.AGENTWEAVER_HOME.mkdir()
    return Checkout.create(disk / "checkout", {"README.md": "# Notes\n"})


def fill(disk):
    assert disk.is_mount(), "This would fill the machine's own disk."
    with suppress(OSError), (disk / "ballast").open("wb", buffering=0) as ballast:
        for _ in range(DISK_MIB):
            ballast.write(bytes(1024**2))


@pytest.mark.parametrize("kind", ["landing", "coordinated"])
def test_a_run_waits_for_room_and_then_lands(workload, disk, kind, request):
    """The disk fills once at each fault point of each git command and tool, in each step."""
    filled, waits = set(), 0

    def reached(sender, detail, **_):
        site = (sender, detail, job.run.steps.values_list("node_id").last())
        if sender != FaultPoint.GIT_STARTED and site not in filled and not is_full():
            filled.add(site)
            fill(disk)

    def is_full():
        return (disk / "ballast").exists()

    job = workload.start(kind)
    faults.reached.connect(reached)
    request.addfinalizer(lambda: faults.reached.disconnect(reached))
    while not work(job.run).ended_at:
        waiting = job.family.filter(status_reason="disk_full")
        assert all("less than 50 MiB free" in run.status_message for run in waiting)
        (disk / "ballast").unlink(missing_ok=True)
        waits += waiting.update(claimable_at=job.run.created_at)
        assert waiting or workload.approve_reviews(), job.family.values("status_message")

    assert waits > 10
    assert_nothing_lost(workload, calls_in_flight=0)
