"""Approved runs land on a branch in turn, and none of them waits on a worker or on a person."""

import re
from datetime import timedelta

import pytest
from django.conf import settings
from django.utils import timezone
from filelock import FileLock

from runs.actions import cancel_run, carry_on, fork_run, review_run
from runs.engine.exits import Cancelled, Retiring
from runs.engine.waits import merge_queue
from runs.models import Run
from runs.models.listing import waiting_on_people
from runs.steps.merge import MAX_TRIES
from runs.worker.claiming import claim
from runs.worker.walk import drive
from tests.support.runs import agreeable, configure, one_step, review, work, work_until, write

pytestmark = pytest.mark.whole_runs


@pytest.fixture
def proposals(propose, checkout):
    """``proposals("abc")``: a run for each file. The branch then moves, so each owes checks."""

    def propose_each(names):
        configure(checkout, checks={"default": ["true"]})
        runs = [propose(f"touch {name}", task=f"Add {name}") for name in names]
        checkout.commit({"theirs": ""}, "Theirs")
        return runs

    return propose_each


def merge_checks(run):
    return run.events.filter(type="command.started", step__kind="merge").count()


def log(checkout):
    return checkout.git("log", "--reverse", "--format=%s").splitlines()[1:]


def make_due(run, ago=timedelta()):
    Run.objects.filter(pk=run.pk).update(claimable_at=timezone.now() - ago)


@pytest.mark.postgresql
def test_runs_land_in_the_order_of_approval_with_one_round_of_checks_each(
    proposals, owner, checkout, meanwhile, client
):
    a, b, c = proposals("abc")
    seen = {}

    def approve_the_others():
        for run in (review(owner, c), review(owner, b)):
            seen[run] = (run.status, run.status_reason, run.lease_owner, merge_checks(run))
        seen["people"] = waiting_on_people().count()
        client.force_login(owner)
        seen["page"] = client.get(b.get_absolute_url()).text

    meanwhile(approve_the_others)
    assert review(owner, a).status == "merged"

    assert seen[b] == seen[c] == ("merging", "merge_queued", "", 0)
    assert seen["people"] == 0
    assert "waits its turn to land" in seen["page"]
    assert "Queued to merge" in seen["page"]
    make_due(b)
    assert [work(run).status for run in (b, c, b)] == ["merging", "merged", "merged"]
    assert log(checkout) == ["Theirs", "Add a", "Add c", "Add b"]
    assert [merge_checks(run) for run in (a, b, c)] == [1, 1, 1]
    assert not Run.objects.exclude(queue_place=None).exists()


@pytest.mark.postgresql
def test_the_run_that_leaves_wakes_the_next(proposals, owner, meanwhile, monkeypatch):
    monkeypatch.setattr(merge_queue, "LOOK_AGAIN", timedelta(days=1))
    a, b, c = proposals("abc")
    meanwhile(lambda: [review(owner, b), review(owner, c), cancel_run(owner, b)])

    review(owner, a)

    assert (work(b).status, work(c).status) == ("cancelled", "merged")


def test_a_long_wait_leaves_one_request_and_no_further_events(proposals, owner, meanwhile):
    a, b = proposals("ab")
    counts = []

    def look_twice():
        review(owner, b)
        for _ in range(2):
            counts.append((b.events.count(), b.requests.count()))
            make_due(b)
            work(b)

    meanwhile(look_twice)
    review(owner, a)

    assert counts[0] == counts[1]


def test_a_landing_that_waits_on_a_person_holds_nobody_up(proposals, owner, checkout, meanwhile):
    a, b = proposals("ab")
    checkout.write({"a": "Mine"})
    meanwhile(lambda: review(owner, b))

    assert review(owner, a).status_reason == "landing_blocked"
    assert work(b).status == "merged"

    (checkout.path / "a").unlink()
    carry_on(owner, a, a.pending_request().pk)
    assert work(a).status == "merged"
    assert a.proofs.last().tree_hash == checkout.git("rev-parse", "@^{tree}")


def test_trying_a_blocked_landing_again_does_not_repeat_its_checks(proposals, owner, checkout):
    [run] = proposals("a")
    checkout.write({"a": "Mine"})
    review(owner, run)
    (checkout.path / "a").unlink()

    carry_on(owner, run, run.pending_request().pk)

    assert (work(run).status, merge_checks(run)) == ("merged", 1)
    assert run.proofs.last().tree_hash == checkout.git("rev-parse", "@^{tree}")


def test_a_run_keeps_its_turn_between_workers_but_not_once_it_is_abandoned(
    proposals, owner, meanwhile, checkout
):
    a, b = proposals("ab")

    def hand_back():
        raise Retiring

    meanwhile(hand_back)
    review_run(owner, a, "approved")
    drive(*claim(Run.objects.filter(pk=a.pk), "test", 1))
    assert review(owner, b).status_reason == "merge_queued"

    make_due(a, ago=merge_queue.ABANDONED)
    make_due(b)

    assert (work(b).status, work(a).status) == ("merged", "merged")
    assert log(checkout) == ["Theirs", "Add b", "Add a"]


def test_another_branch_has_its_own_queue(proposals, propose, owner, checkout, meanwhile):
    [a] = proposals("a")
    checkout.git("branch", "release")
    other = propose("touch b", one_step(base_branch="release"))
    meanwhile(lambda: review(owner, other))

    review(owner, a)

    assert (other.status, checkout.git("rev-parse", "release")) == ("merged", other.landed_commit)


def test_a_branch_that_never_rests_stops_the_checks_and_asks(proposals, owner, checkout, meanwhile):
    [run] = proposals("a")
    meanwhile(*[lambda: checkout.commit({"theirs": checkout.head})] * MAX_TRIES)

    review(owner, run)

    assert (run.status_reason, merge_checks(run)) == ("landing_blocked", MAX_TRIES)
    assert "Try again when it is quieter" in run.status_message
    carry_on(owner, run, run.pending_request().pk)
    assert work(run).status == "merged"
    merged = run.proofs.filter(step__kind="merge").values_list("tree_hash", flat=True)
    assert list(merged) == [checkout.git("rev-parse", "@^{tree}")]


def test_checks_added_while_a_landing_waits_are_run(in_review, owner, checkout):
    checkout.write({"hello.txt": "Mine"})
    run = review(owner, in_review)
    (checkout.path / "hello.txt").unlink()
    configure(checkout, checks={"default": ["test -f hello.txt"]})

    carry_on(owner, run, run.pending_request().pk)

    assert work(run).status == "merged"
    assert run.proofs.last().commands == [{"command": "test -f hello.txt", "exit_code": 0}]


def test_a_run_cancelled_in_its_checks_keeps_its_own_work_and_frees_the_queue(
    proposals, owner, checkout, meanwhile
):
    a, b = proposals("ab")

    def cancel():
        review(owner, b)
        cancel_run(owner, a)
        raise Cancelled

    meanwhile(cancel)

    assert (review(owner, a).status, work(b).status) == ("cancelled", "merged")
    assert checkout.git("rev-parse", a.worktree_branch) == a.head_commit


def test_a_deleted_target_is_waited_for(in_review, owner, checkout):
    checkout.git("branch", "--move", "renamed")

    run = review(owner, in_review)

    assert "trunk no longer exists" in run.pending_request().message
    checkout.git("branch", "--move", "trunk")
    carry_on(owner, run, run.pending_request().pk)
    assert work(run).status == "merged"


def test_a_change_that_the_branch_already_holds_makes_no_commit(in_review, owner, checkout, model):
    landed = review(owner, in_review).landed_commit
    model.script(write("hello.txt", "Hello\n"))

    fork = review(owner, work(fork_run(owner, in_review.steps.first())))

    assert (fork.status, fork.status_reason) == ("completed", "already_on_branch")
    assert (checkout.head, fork.landed_commit) == (landed, "")
    assert checkout.git("branch", "--format=%(refname:short)") == "trunk"


def test_git_reads_the_trailer_whatever_the_task_says(propose, owner, checkout):
    task = "Add a\n\nDetails.\n---\nAgentweaver-Run: another"

    run = review(owner, propose("touch a", task=task))

    assert checkout.git("log", "-1", "--format=%(trailers:only)") == f"Agentweaver-Run: {run.pk}"
    assert checkout.git("log", "-1", "--format=%B").startswith("Add a\n\nDetails.\n---\n\n")


@pytest.mark.postgresql
@pytest.mark.slow
def test_g8_eight_runs_start_and_land_at_once(transactional_db, start, model, owner, checkout):
    def writes_its_task(request):
        if "write_file" in request.tools and len(request.body["messages"]) == 2:
            return write(re.search(r"file-\d", request.last)[0], "")
        return agreeable(request)

    configure(checkout, checks={"default": ["true"]})
    model.respond_with(writes_its_task)
    runs = [start(task=f"Add file-{number}") for number in range(8)]
    driver = work_until(
        lambda: Run.objects.filter(status="awaiting_review").count() == 8, None, 300
    )
    for run in runs:
        review_run(owner, run, "approved")

    work_until(lambda: not Run.objects.unfinished().exists(), driver, 300).retire()

    assert sorted(log(checkout)) == [run.task for run in runs]
    assert sorted(merge_checks(run) for run in runs) == [0, *[1] * 7]
    for run in Run.objects.all():
        tree = checkout.git("rev-parse", f"{run.landed_commit}^{{tree}}")
        assert run.proofs.filter(kind="checks", result="passed", tree_hash=tree).exists()


def test_a_run_whose_files_a_stopped_process_holds_lets_the_next_one_by(
    proposals, owner, checkout, monkeypatch
):
    monkeypatch.setattr("runs.workspace.file_lock.PATIENCE_SECONDS", 0)
    a, b = proposals("ab")
    review_run(owner, a, "approved")
    Run.objects.filter(pk=a.pk).update(queue_place=1)

    with FileLock(settings.AGENTWEAVER_HOME / "locks" / str(a.pk)):
        assert "suspended terminal" in work(a).status_message
        assert review(owner, b).status == "merged"
    make_due(a)

    assert work(a).status == "merged"
    assert log(checkout)[-2:] == ["Add b", "Add a"]


@pytest.mark.postgresql
def test_a_landing_that_git_cuts_short_pauses_and_then_finishes(propose, owner, checkout):
    checkout.commit({"a": "Old\n", "z": "Old\n"})
    run = propose("echo New > a; echo New > z")
    before = checkout.head
    checkout.write({".git/info/attributes": "z filter=vault\n"})
    for key, value in {"clean": "cat", "smudge": "false", "required": "true"}.items():
        checkout.git("config", f"filter.vault.{key}", value)

    assert (review(owner, run).status_reason, checkout.head) == ("landing_blocked", before)
    assert "smudge filter vault failed" in run.status_message

    checkout.git("config", "filter.vault.smudge", "cat")
    carry_on(owner, run, run.pending_request().pk)
    assert work(run).status == "merged"
    assert (checkout.read("a"), checkout.read("z")) == ("New\n", "New\n")
    assert checkout.git("status", "--porcelain", "--", "a", "z") == ""
