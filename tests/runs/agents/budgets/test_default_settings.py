"""With no settings file, and a model whose price nobody knows, every kind of loop still stops."""

from dataclasses import replace
from itertools import count, cycle

import pytest

from tests.support.model_server import call
from tests.support.runs import work, write


def loop(model, replies, usage=(100, 20)):
    model.respond_with(lambda request: replace(next(replies), usage=usage))


def test_a_loop_of_large_calls_stops_at_the_token_cap(start, model):
    loop(model, (write(f"{n}.txt", "x") for n in count()), usage=(1000, 999_000))

    run = work(start())

    assert (run.status, run.status_reason) == ("paused", "budget_exceeded")
    assert (len(model.requests), run.usage().tokens) == (5, 5_000_000)
    assert run.usage().cost_label == "unpriced"


def test_a_loop_that_gets_nowhere_stops_at_the_breaker(start, model):
    loop(model, cycle([call("list_files"), call("read_file", path="README.md")]), usage=None)

    run = work(start())

    assert (run.status, run.status_reason, len(model.requests)) == ("paused", "no_progress", 12)
    assert run.usage().estimated_calls == 12


@pytest.mark.slow
def test_a_loop_of_small_new_calls_stops_at_the_turn_limit(start, model):
    loop(model, (write(f"{n}.txt", "x") for n in count()))

    assert (work(start()).status, len(model.requests)) == ("max_turns", 80)
