"""The one way in which a lower layer calls a higher one, since it cannot import it.

The lower layer declares a slot beside the code that needs it, and calls it as a function::

    describe_runs: Slot[[UUID, Collection[UUID]], list[RunFacts]] = Slot("describe_runs")

``RunsConfig.ready`` fills every slot with a function that it imports. So mypy compares the two
signatures, and import-linter sees the import. Before adding a slot, try moving the caller up, or
passing it an argument. To tell of something without needing an answer, send a signal.

The workflow language has a slot too, so this module does not import Django.
"""

from collections.abc import Callable
from typing import Generic, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


class Slot(Generic[P, R]):
    def __init__(self, name: str) -> None:
        self._name = name
        self._function: Callable[P, R] | None = None

    def fill(self, function: Callable[P, R]) -> None:
        self._function = function

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if self._function is None:
            raise RuntimeError(f"Nothing has filled the slot {self._name}. Set Django up first.")
        return self._function(*args, **kwargs)
