"""A worker gets SIGKILL during a landing, and the run then ends without trying again."""

import json
import os
import signal

import pytest

from projects.base import faults
from runs.actions import cancel_run, review_run
from runs.models import Run
from runs.worker.jobs import clean_up_run
from runs.worker.walk import MAX_RECOVERIES
from tests.support.faults.workers import expire_leases, fork, signal_at_new_site, site_of
from tests.support.model_server import call
from tests.support.runs import one_step, work

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("transactional_db")]


@pytest.fixture
def approved(start, model, owner, checkout):
    """``approved()``: a run that is due to add, edit and delete a file."""

    def approve():
        checkout.commit({"edit": f"{checkout.head}\n", "gone": "Old\n", "added": ""})
        checkout.git("rm", "--quiet", "added")
        checkout.git("commit", "--quiet", "--message", "Make room")
        checkout.write({"README.md": "Half a thought\n"})
        model.script(call("run_command", command="echo New | tee edit added; rm gone"))
        run = work(start(one_step()))
        review_run(owner, run, "approved")
        return run

    return approve


def while_writing(point, detail):
    """The sites around each git command of a landing that changes a file, the index or the ref."""
    site = site_of(point, detail)
    is_writing = point.startswith("checkout.") or detail in ("read-tree", "update-ref")
    return site if is_writing and "landing/branch.py" in site else None


def kill_before_the_branch_moves(run):
    def die(sender, **_):
        if sender is faults.FaultPoint.CHECKOUT_ADVANCED:
            os.kill(os.getpid(), signal.SIGKILL)

    def doomed():
        faults.reached.connect(die)
        work(run)

    fork(doomed).join()
    expire_leases()


def assert_is_whole(checkout):
    status = checkout.git("status", "--porcelain", "--", ":!.agentweaver", ":!.squad")
    assert status == " M README.md"
    assert [lock.name for lock in checkout.path.glob(".git/**/*.lock")] == ["agentweaver.lock"]


@pytest.mark.parametrize("ending", ["cancelled", "failed"])
def test_a_run_lands_whole_and_says_so_or_leaves_nothing(
    ending, approved, owner, checkout, tmp_path
):
    sites, record, endings = set(), tmp_path / "site.json", set()

    def doomed():
        signal_at_new_site(signal.SIGKILL, sites, record, while_writing)
        work(run)

    while True:
        run, before = approved(), checkout.head
        (worker := fork(doomed)).join()
        if not worker.exitcode:
            break
        sites.add(site := json.loads(record.read_text()))
        has_moved = checkout.head != before
        expire_leases()
        if ending == "cancelled":
            cancel_run(owner, run)
        else:
            Run.objects.filter(pk=run.pk).update(recoveries=MAX_RECOVERIES)

        expected = ("merged", checkout.head) if has_moved else (ending, "")
        assert (work(run).status, run.landed_commit) == expected, site
        assert_is_whole(checkout)
        endings.add(run.status)

    assert endings == {"merged", ending}


def test_a_landing_that_is_blocked_after_the_kill_leaves_only_the_users_edit(
    approved, owner, checkout
):
    kill_before_the_branch_moves(run := approved())
    checkout.write({"edit": "Mine\n"})
    assert work(run).status_reason == "landing_blocked"

    cancel_run(owner, run)
    clean_up_run(run.pk)

    assert checkout.read("edit") == "Mine\n"
    checkout.git("restore", "edit")
    assert_is_whole(checkout)


def test_what_cannot_be_taken_back_yet_is_named_and_taken_back_later(approved, owner, checkout):
    kill_before_the_branch_moves(run := approved())
    checkout.write({".git/index.lock": "The user's own"})
    cancel_run(owner, run)

    assert work(run).status == "cancelled"
    warning = run.events.filter(type="run.warning").last().payload["message"]
    assert warning.startswith(f"Part of an interrupted landing is still in {checkout.path}")

    (checkout.path / ".git/index.lock").unlink()
    clean_up_run(run.pk)
    assert_is_whole(checkout)
