import pytest

from tests.runs.checks.cautions.calculator import FILES, UNITTEST, edit
from tests.support.runs import configure, work


@pytest.fixture
def change(start, model, checkout):
    """``change(files)`` is a run in which an agent wrote them, as far as it gets by itself."""

    def run_with(files, base=FILES, **settings):
        checkout.commit(base)
        configure(checkout, **{"checks": [UNITTEST]} | settings)
        model.script(*edit(files))
        return work(start())

    return run_with
