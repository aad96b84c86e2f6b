"""Running a test under each sandbox."""

import os

import pytest

from runs.workspace.sandbox import available


@pytest.fixture(scope="session")
def backends():
    return {backend.name: backend for backend in available()}


@pytest.fixture(params=["bubblewrap", "landlock", "none"])
def backend(request, backends):
    return _working(request.param, backends)


@pytest.fixture(params=["bubblewrap", "landlock"])
def each_sandbox(request, backends, monkeypatch):
    """Runs use it, as on a machine that has no other."""
    chosen = _working(request.param, backends)
    monkeypatch.setattr("runs.workspace.workspace.detect", lambda: chosen)
    return chosen


def _working(name, backends):
    if name not in backends:
        if os.environ.get("CI") and name == "bubblewrap":
            pytest.fail("CI needs a working bubblewrap.")
        pytest.skip(f"{name} does not work on this machine.")
    return backends[name]
