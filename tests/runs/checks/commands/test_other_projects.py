import os

import pytest

from projects.models import Project
from tests.support.model_server import call
from tests.support.repositories import Checkout
from tests.support.runs import work

pytestmark = pytest.mark.whole_runs


def test_a_command_cannot_read_another_project_under_a_readable_folder(
    start, model, owner, tmp_path, monkeypatch, each_sandbox
):
    tools = tmp_path / "tools"
    other = Checkout.create(tools / "other", {"plan.txt": "Confidential"})
    other.git("worktree", "add", "--quiet", str(tools / "linked"))
    (tools / "manual.txt").write_text("Open to all\n")
    monkeypatch.setenv("PATH", f"{tools}{os.pathsep}{other.path}{os.pathsep}{os.environ['PATH']}")
    Project.objects.create(name="Other", working_directory=str(other.path), created_by=owner)
    model.script(
        call("run_command", command=f"cd {tools}; cat manual.txt {{other,linked}}/plan.txt")
    )

    work(start())

    assert "Open to all" in model.requests[1].last
    assert "Confidential" not in model.requests[1].last
