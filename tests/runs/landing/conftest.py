import os

import pytest

from runs.workspace.workspace import Workspace
from tests.support.model_server import call
from tests.support.runs import work


@pytest.fixture(autouse=True)
def no_personal_git_settings(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


@pytest.fixture
def propose(start, model):
    """``propose(command)``: a run whose agent ran the command, and that waits for review."""

    def run_to_review(command, workflow="", task="Add a greeting"):
        model.script(call("run_command", command=command))
        run = work(start(workflow, task))
        assert run.status == "awaiting_review", run.status_message
        return run

    return run_to_review


@pytest.fixture
def meanwhile(monkeypatch):
    """``meanwhile(*acts)``: each happens during the next command that any run has to run."""
    pending, run_command = [], Workspace.run

    def interrupted(workspace, command, **options):
        if pending:
            pending.pop(0)()
        return run_command(workspace, command, **options)

    monkeypatch.setattr(Workspace, "run", interrupted)
    return lambda *acts: pending.extend(acts)
