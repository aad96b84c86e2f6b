import pytest

from tests.runs.web.pages.conftest import as_user, read, site, visit
from tests.runs.web.pages.server import work_aside
from tests.support.changes import set_change
from tests.support.runs import write

__all__ = ["as_user", "read", "site", "visit"]


@pytest.fixture
def changed(transactional_db, start, model, checkout):
    """``changed(before, after)``: a run that waits for the review of that change."""

    def change(before, after):
        model.script(write("hello.txt", "Hello\n"))
        return set_change(work_aside(start()), checkout, before, after)

    return change
