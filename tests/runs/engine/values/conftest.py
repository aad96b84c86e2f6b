import pytest

from runs.actions import start_run
from tests.support.runs import work
from tests.workflows.sources import graph
from workflows.library.entries import Entry


@pytest.fixture
def walk(start, owner, project):
    """Runs ``graph(nodes, edges)`` with an end named z. Other keywords are the run's inputs."""

    def walk(nodes, edges, declared="[]", **inputs):
        text = graph({**nodes, "z": "terminal"}, edges) + f"land: false\ninputs: {declared}\n"
        entry = Entry.from_text(text, "sample.yaml")
        return work(start_run(owner, project, "Look into it", entry, inputs=inputs))

    return walk
