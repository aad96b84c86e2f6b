from itertools import count

import pytest

from tests.support.runs import work, write


@pytest.fixture
def spend(start, model):
    """Starts a run that never ends by itself, at 120 tokens a call, and lets it wait."""
    numbers = count()
    model.respond_with(lambda request: write(f"{next(numbers)}.txt", "x"))
    return lambda: work(start())
