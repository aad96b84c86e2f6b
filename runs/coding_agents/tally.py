from itertools import count

from runs.engine.journal import Journal


def count_of(journal: Journal, name: str) -> int:
    """How many of ``name:1``, ``name:2`` and so on the journal holds."""
    return next(number for number in count() if f"{name}:{number + 1}" not in journal)
