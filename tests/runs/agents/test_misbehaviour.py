"""A model that goes wrong is corrected a few times. It is never a success."""

from itertools import count

import pytest

from tests.support.model_server import call, say
from tests.support.runs import configure, verdict, work, write

pytestmark = pytest.mark.whole_runs

WRITTEN_CALL = '{"name": "write_file", "arguments": {"path": "a", "content": "b"}}'


@pytest.mark.parametrize(
    ("reply", "reason", "requests"),
    [
        (say(WRITTEN_CALL), "model_tool_call_as_text", 4),
        (say("<tool_call>[]</tool_call>"), "model_tool_call_as_text", 4),
        (say('```\nwrite_file("a", "b")\n```'), "model_tool_call_as_text", 4),
        (say(" "), "model_empty_response", 4),
        (say("And then", truncated=True), "model_response_cut_off", 4),
        (call("list_files"), "model_repeated_call", 7),
    ],
)
def test_a_fault_that_persists_fails_the_step_by_name(start, model, reply, reason, requests):
    model.respond_with(lambda request: reply)

    run = work(start())

    assert (run.status, run.status_reason, len(model.requests)) == ("failed", reason, requests)


def test_a_corrected_model_goes_on(start, model):
    model.script(say(WRITTEN_CALL), write("a", "b"), say("I used write_file for that."))

    assert work(start()).status == "awaiting_review"
    assert "written as text" in model.requests[1].last


@pytest.mark.parametrize("reply", [say("Looks fine."), verdict("maybe")])
def test_a_gate_without_a_valid_verdict_does_not_pass(start, model, reply):
    model.script(write("a", "b"), say("Done."))
    model.respond_with(lambda request: reply)

    run = work(start())

    assert (run.status, run.proofs.count()) == ("failed", 0)
    assert run.status_reason in ("model_no_verdict", "model_repeated_call")


def test_the_turn_limit_ends_a_step_and_keeps_its_work(start, model, checkout):
    configure(checkout, max_turns=3)
    numbers = count(1)
    model.respond_with(lambda request: write(f"{next(numbers)}.txt", "x"))

    run = work(start())

    assert (run.status_reason, len(model.requests)) == ("turn_limit_reached", 3)
    assert checkout.git("show", f"{run.worktree_branch}:3.txt") == "x"
