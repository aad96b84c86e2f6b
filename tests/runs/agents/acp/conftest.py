import pytest

from tests.support.runs import one_step, work


@pytest.fixture
def take(start, stand_in):
    """Drives a run whose one step the stand-in takes. The scripted model does all else."""

    def begin(play, node=None, **options):
        stand_in(play, **options)
        return work(start(one_step({"model": "acp:stand-in", **(node or {})})))

    return begin
