"""JSON can spell NUL and half of a surrogate pair, which no database holds."""

import pytest

from tests.support.model_server import call, say
from tests.support.runs import one_step, work

pytestmark = [pytest.mark.postgresql, pytest.mark.whole_runs]

ODD, MENDED = "a\ud83db\0c", "a\ufffdb\ufffdc"


def test_a_run_goes_on_with_such_text_in_messages_and_tool_calls(start, model):
    model.script(call(ODD), call("write_file", path="a.txt", content=ODD), say(ODD))

    run = work(start())

    assert (run.status, run.steps.first().output) == ("awaiting_review", MENDED)
    assert "Error" not in model.requests[2].last


def test_a_json_answer_is_mended_too(start, model):
    model.script(say(r'{"name": "a\ud83db\u0000c"}'))

    run = work(start(one_step({"output_format": "json"})))

    assert run.steps.first().output == f'{{"name": "{MENDED}"}}'
