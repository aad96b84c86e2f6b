from itertools import count

import pytest

from runs.actions import carry_on
from tests.support.model_server import call, say
from tests.support.runs import configure, one_step, work, write

pytestmark = pytest.mark.slow

LIST, READ = call("list_files"), call("read_file", path="README.md")


@pytest.fixture(autouse=True)
def impatient(checkout):
    configure(checkout, max_stalled_turns=3)


def test_a_stalled_agent_waits_and_is_then_told_to_try_another_way(
    start, model, contributor, client
):
    model.script(*[write("a", "1"), write("a", "2")] * 4)
    run = work(start())
    assert (run.status, run.status_reason, len(model.requests)) == ("paused", "no_progress", 5)
    client.force_login(contributor)
    assert "Let it go on" in client.get(run.get_absolute_url()).text

    carry_on(contributor, run, run.pending_request().pk)
    assert (work(run).status_reason, len(model.requests)) == ("no_progress", 8)
    assert "Try a different approach" in model.requests[5].last

    carry_on(contributor, run, run.pending_request().pk)
    assert work(run).status == "awaiting_review"


def test_calls_that_all_fail_are_no_progress(start, model):
    numbers = count()
    model.respond_with(lambda request: call("read_file", path=f"missing-{next(numbers)}"))

    assert (work(start()).status_reason, len(model.requests)) == ("no_progress", 3)


def test_a_result_that_differs_only_in_its_numbers_is_not_new(start, model, checkout):
    configure(checkout, max_stalled_turns=2, sandbox={"built_in_patterns": False})
    tick = call("run_command", command="echo x >> log; echo 1 failed in $(grep -c x log)s")
    model.script(tick, tick, tick)

    assert work(start()).status_reason == "no_progress"


def test_the_same_call_with_a_new_result_is_progress(start, model):
    for text in ("one", "two", "three"):
        model.script(write("README.md", text), READ, LIST)
    model.script(say("Done."))

    assert work(start(one_step())).status == "awaiting_review"


def test_a_lower_limit_does_not_pause_what_is_being_replayed(start, model, checkout, owner):
    configure(checkout, max_stalled_turns=5, budget={"tokens_per_run": 700})
    model.script(LIST, READ, LIST, READ, LIST, write("a", "1"))
    run = work(start())
    configure(checkout, max_stalled_turns=2)

    carry_on(owner, run, run.pending_request().pk)

    assert work(run).status == "awaiting_review"
