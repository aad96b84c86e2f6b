"""`agentweaver run` from another branch, from uncommitted work, and with files."""

import pytest

from runs.actions import retry_run
from runs.models import Run
from tests.support.attachments import png
from tests.support.model_server import fail
from tests.support.runs import write

pytestmark = pytest.mark.whole_runs


def test_uncommitted_work_and_files_go_with_the_goal(agentweaver, checkout, model, tmp_path):
    checkout.write({"README.md": "# Mine\n"})
    (tmp_path / "shot.png").write_bytes(png())
    model.script(write("README.md", "# Mine, finished\n"))

    options = ("--as-drawn", "--uncommitted", "--attach", tmp_path / "shot.png")
    outcome = agentweaver("run", "Finish it", *options, piped="approve\n")

    assert (outcome.status, "not included" in outcome.output) == (0, False)
    assert 'Attachment 1, "shot.png"' in model.requests[0].text
    assert checkout.read("README.md") == "# Mine, finished\n"
    assert checkout.git("status", "--porcelain", "-uno") == ""


def test_a_run_lands_on_the_branch_that_is_named(agentweaver, checkout, model):
    checkout.git("branch", "release")
    model.script(write("hello.txt", "Hello\n"))

    agentweaver("run", "Greet", "--as-drawn", "--branch", "release", piped="approve\n")

    assert checkout.git("diff", "--name-only", "trunk", "release") == "hello.txt"


def test_a_retry_from_the_dashboard_keeps_the_terminals_branch(agentweaver, checkout, model):
    checkout.write({"mine.txt": "Mine\n"})
    assert "add --uncommitted" in agentweaver("run", "Look", "--as-drawn").output
    checkout.git("switch", "--quiet", "--create", "feature")
    model.script(fail(400))
    agentweaver("run", "Greet", "--as-drawn")

    failed = Run.objects.get(status="failed")
    assert retry_run(failed.created_by, failed).target_branch == "feature"


def test_a_file_that_cannot_be_attached_starts_nothing(agentweaver):
    outcome = agentweaver("run", "Look", "--attach", "missing.png")

    assert (outcome.status, "Cannot read missing.png" in outcome.output) == (1, True)
    assert not Run.objects.exists()
