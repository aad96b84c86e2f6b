"""Coding agents for tests: the real OpenCode over the scripted model, and a stand-in."""

import inspect
import json
import os
import shutil
import sys
import textwrap
from pathlib import Path

import pytest

from projects.llm.providers.models import CustomAgent
from tests.support import stand_in_agent
from tests.support.model_server import call, say

LOGIN = "login-of-the-agent-0123456789"
# CI names the program, so that there a missing one fails.
OPENCODE = os.environ.get("TEST_OPENCODE") or shutil.which("opencode")


def ours(tool_name, /, **arguments):
    """A call to one of Agentweaver's tools, by OpenCode's name for it."""
    return call(f"agentweaver_{tool_name}", **arguments)


def own_write(path, content):
    return call("write", filePath=path, content=content)


def own_shell(command):
    return call("bash", command=command, description="Runs it")


def agreeable_agent(request):
    """Passes every gate, and finishes every turn at once."""
    if "agentweaver_submit_verdict" not in request.tools or "Received." in request.last:
        return say("Done.")
    word = "approved" if "request-changes" in str(request.body["tools"]) else "pass"
    return ours("submit_verdict", verdict=word, feedback="Looked at it.")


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
def opencode(account, model, settings, monkeypatch):
    """Makes OpenCode the site's only model. Returns the variables that another process needs."""
    if not OPENCODE:
        pytest.skip("OpenCode is not installed.")
    assert Path(OPENCODE).exists()
    (account / "bin/opencode").symlink_to(Path(OPENCODE).resolve())
    priced = {"limit": {"context": 200_000, "output": 8000}, "cost": {"input": 10, "output": 50}}
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{model.url}/v1"},
        "models": {"one": priced, "two": priced},
    }
    files = {
        ".config/opencode/opencode.json": {
            "model": "scripted/one",
            "enabled_providers": ["scripted"],
            "provider": {"scripted": provider},
            "agent": {"title": {"disable": True}},
        },
        ".local/share/opencode/auth.json": {"scripted": {"type": "api", "key": LOGIN}},
    }
    for name, content in files.items():
        (account / name).parent.mkdir(parents=True)
        (account / name).write_text(json.dumps(content))
    # Whatever it would still fetch goes to the scripted server, which has none of it.
    elsewhere = ("HTTP_PROXY", "HTTPS_PROXY", "NPM_CONFIG_REGISTRY")
    variables = {
        **{name: model.url for upper in elsewhere for name in (upper, upper.lower())},
        **dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1"),
        "OPENCODE_DISABLE_MODELS_FETCH": "true",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS": "true",
        "OPENCODE_DISABLE_LSP_DOWNLOAD": "true",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    settings.AGENTWEAVER_MODEL, settings.AGENTWEAVER_MODEL_BASE_URL = "acp:opencode", ""
    model.respond_with(agreeable_agent)
    return variables | {
        "AGENTWEAVER_MODEL": "acp:opencode",
        "AGENTWEAVER_MODEL_BASE_URL": "",
        "HOME": str(account),
        "PATH": os.environ["PATH"],
    }


@pytest.fixture
def stand_in(db, account):
    """Installs ``acp:stand-in``, for which the given function plays each prompt."""
    (python := account / "bin/python3").symlink_to(Path(sys.executable).resolve())

    def install(play, *, reloads=True, has_http=True, **fields):
        abilities = {"loadSession": reloads, "mcpCapabilities": {"http": has_http}}
        (program := account / "bin/stand-in").write_text(
            f"#!{python.resolve()} -IS\n{inspect.getsource(stand_in_agent)}\n"
            f"{textwrap.dedent(inspect.getsource(play))}\n"
            f"Agent({play.__name__}, {abilities}).serve()\n"
        )
        program.chmod(0o755)
        CustomAgent.objects.create(name="stand-in", command="stand-in", **fields)

    return install


def events(run, kind):
    return [event.payload for event in run.events.filter(type=kind)]
