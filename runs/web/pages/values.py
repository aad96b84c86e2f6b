"""A run's values as the run page lists them."""

import json
from dataclasses import dataclass

from runs.engine.values.called import with_called_values
from runs.engine.values.inputs import first_context
from runs.models import Run
from workflows.language.context.references import look_up


@dataclass(frozen=True)
class Shown:
    key: str
    text: str

    @property
    def is_long(self) -> bool:
        return "\n" in self.text or len(self.text) > 80


def shown_inputs(run: Run) -> list[Shown]:
    return [_shown(key, value) for key, value in sorted(run.inputs.items())]


def shown_context(run: Run) -> list[Shown]:
    """What steps have added or replaced."""
    first = first_context(run)
    items = sorted(run.context.items())
    return [_shown(key, value) for key, value in items if first.get(key) != value]


def untested_bug(run: Run) -> str:
    """The reason that a reproduce step gave for writing no test, if it did."""
    scopes = with_called_values(run.context)
    reasons = (look_up(values, "reproduction.no_test_reason") for values in scopes)
    return str(next(filter(None, reasons), ""))


def _shown(key: str, value: object) -> Shown:
    text = value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
    return Shown(key, text)
