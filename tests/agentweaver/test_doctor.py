import pytest

from tests.support.model_server import call, say
from tests.support.runs import configure

pytestmark = pytest.mark.slow


@pytest.fixture
def doctor(agentweaver, monkeypatch):
    monkeypatch.setattr("agentweaver.cli.doctor.start_django", lambda: None)
    return lambda *arguments: agentweaver("doctor", *arguments)


def test_it_calls_the_model_once_and_tries_the_repository(doctor, model, checkout):
    configure(checkout, setup=["touch ready"], checks=["test -f ready", "echo Broken; false"])
    model.script(call("report_ready"))

    outcome = doctor("--repo", ".")

    assert outcome.status == 0, outcome.output
    for line in ("✓ Model", "✓ Git", "✓ Worktree", "✓ test -f ready", "Broken", "! Setup and"):
        assert line in outcome.output
    assert len(model.requests) == 1
    assert checkout.git("branch", "--list", "agentweaver/*") == ""
    assert len(checkout.git("worktree", "list").splitlines()) == 1


def test_a_model_that_calls_no_tool_is_a_problem(doctor, model):
    model.script(say("Ready!"))

    outcome = doctor()

    assert outcome.status == 1
    assert "did not call the test tool" in outcome.output


def test_a_worktree_that_cannot_be_made_is_a_problem(doctor, model, checkout, tmp_path):
    (tmp_path / "elsewhere").touch()
    (checkout.path / ".env").symlink_to(tmp_path / "elsewhere")
    configure(checkout, copy=[".env"])
    model.script(call("report_ready"))

    outcome = doctor("--repo", ".")

    assert outcome.status == 1
    assert "✗ Worktree: Cannot copy .env" in outcome.output
    assert checkout.git("branch", "--list", "agentweaver/*") == ""


def test_quick_calls_nothing_and_runs_nothing(doctor, model, project, checkout):
    configure(checkout, checks=["true"])

    outcome = doctor("--quick")

    assert "? Model" in outcome.output
    assert "? Setup and checks" in outcome.output
    assert (model.requests, project.trials.count()) == ([], 0)
    assert "no folder" in doctor("--repo", "absent").output
