import os
from types import SimpleNamespace

import pytest


@pytest.fixture(params=["linux", "darwin"])
def with_and_without_inotify(request, tmp_path, monkeypatch):
    if request.param != "linux":
        if os.statvfs(tmp_path).f_flag & getattr(os, "ST_NOATIME", 0):
            pytest.skip("This file system keeps no access times.")
        system = SimpleNamespace(platform=request.param)
        monkeypatch.setattr("runs.workspace.environments.reads.sys", system)
