"""What `make bench` measures in time, counted in statements and rows."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from runs.engine.events import emit
from runs.models import Run
from tests.support.model_server import say
from tests.support.runs import conditions, one_step, work

pytestmark = pytest.mark.postgresql


def test_one_step_follows_another_without_reading_the_run_or_its_steps(start):
    def reads(steps):
        run = start(conditions(steps))
        with CaptureQueriesContext(connection) as queries:
            assert work(run).status == "completed"
        return sum(q["sql"].startswith("SELECT") and '"runs_' in q["sql"] for q in queries)

    assert reads(2) == reads(12)


def test_streamed_text_is_stored_in_batches(start, model):
    text = "word " * 2000
    model.script(say(text))

    run = work(start(one_step()))

    deltas = run.events.filter(type="agent.message.delta", step__node_id="work")
    assert "".join(delta.payload["text"] for delta in deltas) == text
    assert len(deltas) < 100


def test_two_writers_with_stale_copies_of_a_run_leave_no_gap(start):
    one = start()
    two = Run.objects.get()

    for run in (one, two, two, one):
        emit(run, "run.warning", message="Mind this.")

    assert list(one.events.values_list("sequence", flat=True)) == [1, 2, 3, 4]
