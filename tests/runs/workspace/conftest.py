import os

import pytest

from projects.repository.git import Repository
from runs.workspace.sandbox import Sandbox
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
