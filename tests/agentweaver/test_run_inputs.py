import json

import pytest

from runs.models import Run
from tests.support.workflows import notes

pytestmark = pytest.mark.whole_runs


@pytest.fixture
def run_with(agentweaver, tmp_path):
    file = tmp_path / "notes.yaml"
    file.write_text(notes(root="inputs: [{key: query, required: true}]\n"))

    def invoke(*pairs):
        options = [part for pair in pairs for part in ("--input", pair)]
        return agentweaver("run", "--as-drawn", "--workflow", file, "Look", *options)

    return invoke


def test_an_input_is_given_as_key_and_value(run_with):
    assert run_with("query=a=b c").status == 0
    assert Run.objects.get().inputs == {"query": "a=b c"}


def test_a_wrong_input_starts_nothing(run_with):
    assert "The input 'query' is required." in run_with().output
    assert "as KEY=VALUE" in run_with("query").output
    assert "given twice" in run_with("query=a", "query=b").output
    assert not Run.objects.exists()


def test_what_a_conversion_leaves_out_is_said_before_the_run(agentweaver, tmp_path):
    node = {"id": "a", "type": "ai-task", "data": {"prompt": "Look.", "model": "claude"}}
    file = tmp_path / "graph.json"
    file.write_text(json.dumps({"name": "Look", "nodes": [node]}))

    outcome = agentweaver("run", "--as-drawn", "--workflow", file, "Look")

    assert outcome.status == 0
    assert "names no provider" in " ".join(outcome.output.split())
