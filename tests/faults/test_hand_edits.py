"""A worker gets SIGKILL wherever it notices a person's edits or joins them to the change."""

import json
import signal

import pytest

from runs.actions import answer_question, review_run
from runs.workspace.workspace import Workspace
from tests.support.faults.workers import expire_leases, fork, signal_at_new_site, site_of
from tests.support.model_server import call
from tests.support.repositories import Checkout
from tests.support.runs import one_step, work, write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("transactional_db")]


def with_hand_edits(point, detail):
    site = site_of(point, detail)
    return site if "engine/hand_edits.py" in site and point != "git.started" else None


def test_no_kill_loses_an_edit_or_passes_a_stray_for_one(start, model, owner, checkout, tmp_path):
    sites, record = set(), tmp_path / "site.json"

    def doomed():
        signal_at_new_site(signal.SIGKILL, sites, record, with_hand_edits)
        work(run)

    def work_through_kills():
        while (worker := fork(doomed)).join() or worker.exitcode:
            sites.add(json.loads(record.read_text()))
            expire_leases()
        run.refresh_from_db()

    model.script(write("a.md", "Agent\n"), call("run_command", command="touch stray.py"))
    model.script(call("ask_question", question="Go on?"))
    run = work(start(one_step({"writes": ["*.md"]})))
    worktree = Checkout(Workspace(run.project, str(run.pk)).worktree.path)
    worktree.write({"first.py": "Mine\n"})
    answer_question(owner, run, run.pending_request().pk, "Yes")
    work_through_kills()
    worktree.write({"first.py": "Mine, again\n", "second.py": "Mine\n"})
    review_run(owner, run, "approved")
    work_through_kills()

    assert (run.status, checkout.head) == ("awaiting_review", run.base_commit)
    changed = checkout.git("diff", "--name-only", run.base_commit, run.head_commit)
    assert changed.split() == ["a.md", "first.py", "second.py"]
    assert checkout.git("show", f"{run.head_commit}:first.py") == "Mine, again"
    assert run.events.filter(type="run.edited_by_hand").count() == 2
    assert len(sites) > 10
