"""Runs on real threads, with real commands to end."""

import threading

import pytest
from filelock import FileLock

from runs.actions import cancel_run
from runs.models import Run
from runs.worker.jobs import clean_up_run
from runs.workspace import files
from runs.workspace.workspace import Workspace
from tests.support.model_server import call, hang, say
from tests.support.runs import configure, work, work_on_threads, work_until, write

pytestmark = [pytest.mark.postgresql, pytest.mark.django_db(transaction=True)]


def settled():
    return not Run.objects.exclude(claimable_at=None).exists()


def test_eight_runs_go_at_once(start, model):
    together = threading.Barrier(8, timeout=60)
    model.script(*[lambda request: (together.wait(), say("Done."))[1]] * 8)
    for _ in range(8):
        start()

    work_on_threads()

    assert list(Run.objects.values_list("status", flat=True)) == ["completed"] * 8


def test_cancel_ends_a_commands_children_before_it_is_recorded(start, model, owner, project):
    # The lock is held for exactly as long as the grandchild lives.
    script = "setsid python3 -c \"import fcntl, time; f = open('held', 'w'); fcntl.flock(f, fcntl.LOCK_EX); open('ready', 'w'); time.sleep(600)\" & wait"  # noqa: E501
    model.script(call("run_command", command=script))
    run = start()
    worktree = project.data_directory / "worktrees" / str(run.pk)
    driver = work_until((worktree / "ready").exists)
    witness = project.data_directory / "witness"
    witness.hardlink_to(worktree / "held")

    cancel_run(owner, run)
    assert run.status == "in_progress"
    work_until(settled, driver)

    run.refresh_from_db()
    assert (run.status, run.steps.get().status, worktree.exists()) == (
        "cancelled",
        "cancelled",
        False,
    )
    with FileLock(witness, timeout=0) as lock:
        assert lock.is_locked


def test_cancel_interrupts_a_silent_model(start, model, owner):
    model.script(hang())
    run = start()
    driver = work_until(lambda: model.requests)

    cancel_run(owner, run)
    work_until(settled, driver)

    assert Run.objects.get().status == "cancelled"


def test_cancelling_a_waiting_run_keeps_the_agents_work(start, model, owner, checkout):
    model.script(write("a.txt", "a"), call("ask_question", question="Go on?"))
    run = work(start())

    assert cancel_run(owner, run)
    clean_up_run(run.pk)

    assert (run.status, run.pending_request()) == ("cancelled", None)
    assert checkout.git("show", f"{run.worktree_branch}:a.txt") == "a"
    assert not cancel_run(owner, run)


def test_a_heartbeat_keeps_a_slow_call_leased(start, model, settings):
    settings.AGENTWEAVER_LEASE_SECONDS = 0.3
    model.script(hang(say("Done.")))
    run = start()
    driver = work_until(lambda: model.requests)
    first = Run.objects.get().claimable_at

    work_until(lambda: Run.objects.get().claimable_at > first, driver)
    model.release()
    work_until(settled, driver)

    assert not run.events.filter(type="run.recovered").exists()


def test_a_retiring_worker_hands_its_run_on_between_calls(start, model):
    model.script(hang(write("a.txt", "a")))
    run = start()
    driver = work_until(lambda: model.requests)

    threading.Timer(0.2, model.release).start()
    driver.retire()

    assert (Run.objects.get().lease_owner, len(model.requests)) == ("", 1)
    assert work(run).status == "awaiting_review"
    assert model.requests[1].last == "Wrote a.txt."


def test_a_retiring_worker_finishes_a_set_of_checks(start, model, checkout, project):
    first = "touch built; until [ -e go ]; do sleep 0.05; done"
    configure(checkout, checks={"default": [first, "test -e built"]})
    model.script(write("a.txt", "a"))
    run = start()
    copy = Workspace(project, str(run.pk)).clean_copy.path
    driver = work_until((copy / "built").exists)

    threading.Timer(0.2, (copy / "go").touch).start()
    driver.retire()

    assert work(run).status == "awaiting_review"
    assert list(run.proofs.filter(kind="checks").values_list("result", flat=True)) == ["passed"]


def test_a_removal_that_was_cut_short_is_not_taken_for_an_edit(
    start, model, owner, checkout, monkeypatch
):
    model.script(write("a.txt", "a"), call("ask_question", question="Go on?"))
    run = work(start())
    cancel_run(owner, run)

    def die_halfway(path):
        (path / "README.md").unlink()
        raise SystemExit

    with monkeypatch.context() as patched:
        patched.setattr(files, "delete_with_records", die_halfway)
        with pytest.raises(SystemExit):
            clean_up_run(run.pk)
    clean_up_run(run.pk)

    assert checkout.git("diff", "--name-status", "trunk", run.worktree_branch) == "A\ta.txt"
