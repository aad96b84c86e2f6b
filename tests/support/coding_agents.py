"""An account with no coding agent, and a stand-in for one."""

import inspect
import os
import shutil
import sys
import textwrap
from pathlib import Path

import pytest

from projects.llm.providers.models import CustomAgent
from tests.support import stand_in_agent


@pytest.fixture
def account(tmp_path, monkeypatch):
    """The home of the server's account, with a ``bin`` that leads its PATH and no agent on that."""
    home = tmp_path / "account"
    (home / "bin").mkdir(parents=True)
    agents = ("claude", "claude-agent-acp", "codex", "codex-acp", "copilot", "gemini", "opencode")
    path = [d for d in os.get_exec_path() if not any(Path(d, name).exists() for name in agents)]
    (home / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", os.pathsep.join([str(home / "bin"), *path]))
    return home


@pytest.fixture
def stand_in(db, account):
    """Installs ``acp:stand-in``, for which the given function plays each prompt."""
    (python := account / "bin/python3").symlink_to(Path(sys.executable).resolve())

    def install(
        play, *, reloads=True, has_http=True, takes_images=False, program="stand-in", **fields
    ):
        abilities = {"loadSession": reloads, "mcpCapabilities": {"http": has_http}}
        abilities["promptCapabilities"] = {"image": takes_images}
        (file := account / "bin" / program).write_text(
            f"#!{python.resolve()} -IS\n{inspect.getsource(stand_in_agent)}\n"
            f"{textwrap.dedent(inspect.getsource(play))}\n"
            f"Agent({play.__name__}, {abilities}).serve()\n"
        )
        file.chmod(0o755)
        CustomAgent.objects.create(name="stand-in", command=program, **fields)

    return install


def events(run, kind):
    return [event.payload for event in run.events.filter(type=kind)]
