import os
import time

import pytest
from django.utils import timezone

from runs.actions import answer_question
from runs.actions.taking_over import worktree_path
from runs.engine.lease import Lease
from runs.models import Run
from tests.support.model_server import call, fail, say
from tests.support.runs import (
    configure,
    decide,
    one_step,
    path_of,
    peer_reviewed,
    work,
    write,
)
from tests.workflows.sources import graph
from workflows.library.entries import Entry

pytestmark = pytest.mark.whole_runs

SLEEP = call("run_command", command="sleep 600")


@pytest.fixture
def no_waits(monkeypatch):
    monkeypatch.setattr("runs.steps.tries.FIRST_WAIT_SECONDS", 0)


def acting(command, fields, edges="act>done"):
    act = f"action, tool: run_command, params: {{command: '{command}'}}, {fields}"
    nodes = {"act": act, "done": "terminal"} | ({"mend": "prompt"} if "mend" in edges else {})
    return Entry.from_text(graph(nodes, edges), "sample.yaml")


def test_a_timeout_ends_the_step_and_its_command(start, model):
    model.script(SLEEP)

    run = work(start(one_step({"timeout": "2s"})))

    assert (run.status, run.status_reason) == ("failed", "step_timed_out")
    assert "stopped after 2s" in run.status_message


def test_a_wait_for_a_person_stops_the_clock(start, model, owner, monkeypatch):
    model.script(call("ask_question", question="Which?"), write("a.txt", "A"))
    run = work(start(one_step({"timeout": "1h"})))
    real = time.monotonic
    monkeypatch.setattr("runs.steps.tries.time.monotonic", lambda: real() + 7200)
    answer_question(owner, run, run.pending_request().pk, "This")

    assert work(run).status == "awaiting_review"


def test_work_on_both_sides_of_a_wait_adds_up(start, model, owner):
    model.script(call("ask_question", question="Which?"))
    run = work(start(one_step({"timeout": "1h"})))
    assert run.steps.get().journal.filter(key="worked:1").update(value="3600")
    answer_question(owner, run, run.pending_request().pk, "This")

    assert work(run).status_reason == "step_timed_out"


def test_a_retry_starts_afresh_from_the_files_before(start, model, checkout, no_waits):
    model.script(write("half.txt", "Half"), SLEEP, write("whole.txt", "All"))

    run = work(start(one_step({"retries": 1, "timeout": "5s"})))

    assert run.status == "awaiting_review"
    assert checkout.git("diff", "--name-only", *run.diff_range) == "whole.txt"
    assert "half.txt" not in model.requests[2].text
    assert [step.status for step in run.steps.all()][:2] == ["failed", "completed"]


def test_a_failed_action_waits_longer_each_time_and_then_takes_its_error_edge(start):
    run = start(acting("exit 1", "retries: 2", "act>done act>mend:error mend>done"))
    waits = []
    while request := work(run).pending_request():
        waits.append(round((request.wake_at - request.created_at).total_seconds()))
        Run.objects.update(claimable_at=timezone.now())

    assert waits == [5, 10]
    assert path_of(run)[:4] == ["act", "act", "act:error", "mend"]


def test_an_action_that_times_out_takes_its_error_edge(start):
    run = work(start(acting("sleep 600", "timeout: 1s", "act>done act>mend:error mend>done")))

    assert path_of(run)[:2] == ["act:error", "mend"]
    assert "stopped after 1s" in run.steps.first().output


def test_what_a_person_refused_is_not_tried_again(start, owner, checkout, no_waits):
    run = work(start(acting("git push --force", "retries: 3")))

    run = decide(owner, run, approved=False)

    assert (run.status_reason, run.steps.count()) == ("action_failed", 1)


def test_a_bad_key_is_not_tried_again(start, model, no_waits):
    model.script(fail(401))

    run = work(start(one_step({"retries": 3})))

    assert (run.status_reason, run.steps.count()) == ("model_refused", 1)


def test_a_review_that_is_tried_again_still_judges(start, model, no_waits):
    model.script(write("a.txt", "A"), say("Done."), *[say("Fine.")] * 4)

    run = work(start(peer_reviewed("retries: 1")))

    assert path_of(run)[:3] == ["work", "peer", "peer:approved"]
    assert run.status == "awaiting_review"


def test_the_timeout_of_build_and_test_holds_behind_a_reviewer(start, model, checkout):
    configure(checkout, checks=["sleep 600"])
    nodes = {
        "work": "prompt",
        "peer": "peer_review",
        "test": "build_test, timeout: 1s",
        "done": "terminal",
    }
    edges = "work>peer peer>test:approved peer>work:request-changes test>done:approved"
    model.script(write("a.txt", "A"))

    run = work(start(Entry.from_text(graph(nodes, edges), "s.yaml")))

    assert run.status_reason == "step_timed_out", path_of(run)


def test_checking_the_attempts_is_no_part_of_their_timeout(start, model, checkout, monkeypatch):
    configure(checkout, checks=["true"])
    until = Lease.until  # The parent's time would be up at once.
    monkeypatch.setattr(Lease, "until", lambda lease, at: until(lease, at * bool(lease.parent_id)))
    model.script(write("a.txt", "A"), say("Done."), write("a.txt", "A"), say("Done."))

    run = work(start(one_step({"attempts": 2, "timeout": "1h"})))

    assert [c.status for c in run.children.all()] == ["assemble_ready"] * 2
    assert run.status_reason == "review"


@pytest.mark.slow
def test_retries_cover_a_coding_agent_that_keeps_dying(start, stand_in, no_waits):
    def play(agent):
        os._exit(1)

    stand_in(play)
    run = start(one_step({"model": "acp:stand-in", "retries": 1}))
    while work(run).pending_request():
        Run.objects.update(claimable_at=timezone.now())

    assert (run.status_reason, run.steps.count()) == ("agent_ended", 2)


def test_a_hand_edit_outlives_a_failed_try(start, model, owner, checkout, no_waits):
    model.script(
        write("half.txt", "Half\n"), call("ask_question", question="Which?"), *[say("")] * 4
    )
    run = work(start(one_step({"retries": 1})))
    (worktree_path(run) / "half.txt").write_text("All mine now\n")
    answer_question(owner, run, run.pending_request().pk, "That")

    work(run)

    assert run.steps.first().status == "failed"
    assert checkout.git("show", f"{run.head_commit}:half.txt") == "All mine now"
    assert not run.events.filter(type="run.warning").exists()
