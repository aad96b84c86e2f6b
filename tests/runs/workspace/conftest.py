import os

import pytest

from projects.git import Repository
from runs.workspace.sandbox import Sandbox, available
from runs.workspace.worktree import Worktree
from tests.support.repositories import Checkout


@pytest.fixture(autouse=True)
def no_personal_git_settings(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)


@pytest.fixture
def repository(checkout):
    return Repository.open(checkout.path)


@pytest.fixture
def worktree(repository, checkout, tmp_path):
    worktree = Worktree(repository, tmp_path / "data/worktrees/one", "agentweaver/one")
    worktree.prepare(checkout.head)
    return worktree


@pytest.fixture
def agent(worktree):
    """The worktree as an agent handles it."""
    return Checkout(worktree.path)


@pytest.fixture(scope="session")
def backends():
    return {backend.name: backend for backend in available()}


@pytest.fixture(params=["bubblewrap", "landlock", "none"])
def backend(request, backends):
    if request.param not in backends:
        if os.environ.get("CI") and request.param == "bubblewrap":
            pytest.fail("CI needs a working bubblewrap.")
        pytest.skip(f"{request.param} does not work on this machine.")
    return backends[request.param]


@pytest.fixture
def sandbox(backend, worktree, checkout, tmp_path):
    data = tmp_path / "data"
    hidden = [data, checkout.path]
    return Sandbox(worktree.path, data / "cache", worktree.git_directories, hidden, backend)


@pytest.fixture
def run(sandbox):
    defaults = {
        "network": False,
        "timeout": 120,
        "max_output_bytes": 100_000,
        "should_stop": lambda: False,
    }
    return lambda command, **options: sandbox.run(command, **defaults | options)
