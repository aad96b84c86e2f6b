"""A person pauses the agents, works by hand, and gives the run back."""

import pytest

from projects.refusals import Refusal
from runs.actions import (
    answer_question,
    cancel_run,
    carry_on,
    drop_file,
    edit_file,
    hand_back,
    review_run,
    take_over,
)
from runs.actions.taking_over import worktree_path
from runs.engine.routing.required_gates import current_proofs
from runs.models import Run
from runs.steps.performing import STEPS
from runs.worker.jobs import clean_up_run
from tests.support.model_server import call, calls, fail, hang, say
from tests.support.runs import review, with_go_ahead, work, work_until, write
from tests.workflows.sources import graph
from workflows.library.entries import Entry

pytestmark = pytest.mark.whole_runs


def files_of(checkout, run):
    names = checkout.git("diff", "--name-only", *run.diff_range).split()
    return {name: checkout.git("show", f"{run.head_commit}:{name}") for name in names}


def test_a_working_agent_stops_after_its_call_and_goes_on_with_the_edits_and_the_note(
    transactional_db, start, model, owner, checkout
):
    model.script(write("a.txt", "Agent\n"), hang(then=write("b.txt", "B\n")))
    run = start()
    driver = work_until(lambda: len(model.requests) == 2)
    take_over(owner, run)
    driver.tick(Run.objects.all())
    model.release()
    work_until(lambda: run.pending_request(), driver).retire()
    run.refresh_from_db()
    assert (run.status, run.status_reason, run.claimable_at) == ("paused", "taken_over", None)
    assert len(model.requests) == 2

    (worktree_path(run) / "a.txt").write_text("Mine\n")
    hand_back(owner, run, "I mended a.txt")
    work(run)

    heard = str(model.requests[2].body["messages"])
    assert "I mended a.txt" in heard
    assert "edited these files by hand" in heard
    assert (run.status, files_of(checkout, run)) == (
        "awaiting_review",
        {"a.txt": "Mine", "b.txt": "B"},
    )


def test_a_run_that_has_not_begun_gets_a_worktree_and_spends_nothing(start, model, owner, checkout):
    run = start()
    take_over(owner, run)
    work(run)
    assert (model.requests, run.status_reason) == ([], "taken_over")

    (worktree_path(run) / "mine.txt").write_text("Mine\n")
    hand_back(owner, run)

    assert files_of(checkout, work(run)) == {"mine.txt": "Mine"}


def test_edits_in_review_go_through_the_gates_with_no_author(in_review, model, owner, checkout):
    run, asked = in_review, len(model.requests)
    take_over(owner, run)
    (worktree_path(work(run)) / "hello.txt").write_text("Hi\n")
    with pytest.raises(Refusal, match="must hand it back"):
        review_run(owner, run, "approved")

    hand_back(owner, run)
    work(run)

    assert (len(model.requests), run.status) == (asked + 1, "awaiting_review")
    assert {proof.tree_hash for proof in current_proofs(run).values()} == {run.tree_hash}
    assert files_of(checkout, review(owner, run)) == {"hello.txt": "Hi"}


def test_a_note_in_review_has_the_author_go_on_from_the_edits(in_review, model, owner, checkout):
    take_over(owner, in_review)
    (worktree_path(work(in_review)) / "hello.txt").write_text("Hi\n")
    model.script(write("test.txt", "Test\n"))
    asked = len(model.requests)

    hand_back(owner, in_review, "Now add a test")
    work(in_review)

    assert "Now add a test" in model.requests[asked].last
    assert files_of(checkout, in_review) == {"hello.txt": "Hi", "test.txt": "Test"}


def test_handing_back_unchanged_files_costs_nothing(in_review, model, owner):
    asked = len(model.requests)
    take_over(owner, in_review)
    hand_back(owner, work(in_review))

    assert (work(in_review).status, len(model.requests)) == ("awaiting_review", asked)


def test_a_question_is_still_open_when_the_run_comes_back(start, model, owner):
    model.script(call("ask_question", question="Which?"))
    run = work(start())
    question = run.pending_request()
    take_over(owner, run)
    hand_back(owner, work(run))

    assert work(run).pending_request() == question
    answer_question(owner, run, question.pk, "That")
    assert work(run).ended_at


def test_a_timed_wait_does_not_end_while_the_run_is_taken_over(start, model, owner):
    model.script(fail(429))
    run = work(start())
    wake_at = run.claimable_at
    take_over(owner, run)

    assert (work(run).claimable_at, len(model.requests)) == (None, 1)
    hand_back(owner, run)
    assert Run.objects.get(pk=run.pk).claimable_at == wake_at


def test_children_pause_and_go_on_with_their_parent(start, model, owner, checkout):
    nodes = {"fan": "fan_out", "a": "prompt", "b": "prompt", "join": "fan_in", "done": "terminal"}
    text = graph(nodes, "fan>a fan>b a>join b>join join>done")
    model.script(call("ask_question", question="Which?"), fail(429))
    run = work(start(Entry.from_text(text, "sample.yaml")))
    take_over(owner, run)
    run.children.update(claimable_at=run.created_at)
    work(run)
    assert len(model.requests) == 2
    asking = run.children.get(status_reason="question")
    with pytest.raises(Refusal, match="paused with its run"):
        hand_back(owner, asking)

    (worktree_path(run) / "mine.txt").write_text("Mine\n")
    hand_back(owner, run)
    answer_question(owner, asking, asking.pending_request().pk, "That")
    run.children.update(claimable_at=run.created_at)

    assert files_of(checkout, work(run)) == {"mine.txt": "Mine"}


def test_cancelling_keeps_the_edits_and_ends_the_take_over(in_review, owner, checkout):
    take_over(owner, in_review)
    (worktree_path(work(in_review)) / "hello.txt").write_text("Hi\n")
    cancel_run(owner, in_review)
    clean_up_run(in_review.pk)

    assert work(in_review).taken_over_at is None
    assert checkout.git("show", f"{in_review.worktree_branch}:hello.txt") == "Hi"
    with pytest.raises(Refusal, match="has ended"):
        take_over(owner, in_review)


def test_only_its_holder_or_an_owner_hands_a_run_back(in_review, owner, contributor):
    take_over(owner, in_review)
    for act in (take_over, hand_back):
        with pytest.raises(Refusal) as refusal:
            act(contributor, in_review)
        assert refusal.value.code == "run_taken_over"
    hand_back(owner, in_review)

    take_over(contributor, in_review)
    hand_back(owner, in_review)
    assert in_review.taken_over_at is None


def test_rest_takes_over_and_names_the_worktree_to_those_who_may(
    in_review, api, owner, contributor, viewer, outsider
):
    url = f"/api/runs/{in_review.pk}"
    for route in ("take-over", "hand-back", "comments", "edits"):
        assert [api(who).post(f"{url}/{route}", {}).status_code for who in (viewer, outsider)] == [
            403,
            404,
        ]

    taken = api(contributor).post(f"{url}/take-over").json()

    path = str(worktree_path(in_review))
    assert (taken["worktree_path"], taken["taken_over_by"]) == (path, contributor.username)
    seen = [api(who).get(url).json()["worktree_path"] for who in (owner, contributor, viewer)]
    assert seen == [path, path, None]
    assert api(contributor).post(f"{url}/hand-back", {"note": "Go on"}).status_code == 200
    assert api(contributor).post(f"{url}/hand-back", {}).json()["error"] == "run_not_taken_over"


def test_rest_asks_edits_and_words_the_commit(in_review, api, owner, viewer, model, checkout):
    url, client = f"/api/runs/{in_review.pk}", api(owner)
    model.script(say("To be polite."))
    asked = client.post(f"{url}/comments", {"text": "Why?", "path": "hello.txt", "line": 1})
    work(in_review)
    [comment] = api(viewer).get(f"{url}/comments").json()["items"]
    assert (asked.status_code, comment["answer"]) == (201, "To be polite.")

    assert client.post(f"{url}/edits", {"path": "hello.txt"}).status_code == 400
    assert client.post(f"{url}/edits", {"path": "hello.txt", "text": "Hi\n"}).status_code == 200
    client.post(f"{url}/hand-back", {})
    work(in_review)
    assert client.get(url).json()["commit_message"] == "Add a greeting"
    client.post(f"{url}/review", {"approved": True, "commit_message": "Say hi"})
    work(in_review)

    assert checkout.git("log", "-1", "--format=%s") == "Say hi"
    assert (checkout.path / "hello.txt").read_text() == "Hi\n"


def heard_by_an_author(model, words):
    return any(words in each.text and "write_file" in each.tools for each in model.requests)


def test_a_note_on_a_blocked_landing_is_heard_and_voids_the_approval(
    in_review, owner, checkout, model
):
    checkout.write({"hello.txt": "In the way"})
    run = review(owner, in_review)
    take_over(owner, run)
    (checkout.path / "hello.txt").unlink()

    hand_back(owner, work(run), "The greeting must be French")
    carry_on(owner, run, run.pending_request().pk)

    assert work(run).status == "awaiting_review"
    assert heard_by_an_author(model, "must be French")


def test_edits_and_a_note_count_though_the_review_had_yet_to_ask(
    start, model, owner, checkout, monkeypatch
):
    model.script(write("a.txt", "Agent\n"))
    run, ask = start(), STEPS["human-review"]

    def taken_over_first(context):
        monkeypatch.setitem(STEPS, "human-review", ask)
        take_over(owner, run)
        context.lease.retiring.set()
        context.lease.raise_if_stopped()

    monkeypatch.setitem(STEPS, "human-review", taken_over_first)
    assert work(run).status_reason == "taken_over"
    (worktree_path(run) / "a.txt").write_text("Mine\n")

    hand_back(owner, run, "Now add a test")

    assert work(run).status == "awaiting_review"
    assert checkout.git("show", f"{run.head_commit}:a.txt") == "Mine"
    assert heard_by_an_author(model, "Now add a test")


def test_a_note_at_a_go_ahead_reaches_the_author(start, model, owner):
    model.script(write("plan.md", "Plan\n"))
    run = work(start(with_go_ahead()))
    take_over(owner, run)

    hand_back(owner, work(run), "Plan it again, smaller")

    assert work(run).pending_request().message == "Go?"
    assert heard_by_an_author(model, "Plan it again")


def test_the_worktree_has_the_edits_that_were_made_in_the_review(start, model, owner, checkout):
    model.script(calls(write("a.txt", "Hello\n"), write("b.txt", "Junk\n")))
    run = work(start())
    edit_file(owner, run, "a.txt", "Hi\n")
    drop_file(owner, run, "b.txt")

    take_over(owner, run)

    files = worktree_path(work(run))
    assert {each.name: each.read_text() for each in files.glob("*.txt")} == {"a.txt": "Hi\n"}
    (files / "a.txt").write_text("Hi there\n")
    hand_back(owner, run)
    assert work(run).status == "awaiting_review"
    assert checkout.git("diff", "--name-only", *run.diff_range) == "a.txt"
    assert checkout.git("show", f"{run.head_commit}:a.txt") == "Hi there"
