"""The steps that a run has taken. Only its holder adds one, so a walk reads them once."""

from collections import Counter

from runs.models import Run

_PLANNING = ("coordinator-composed", "fan-out", "work-plan")


class Trail:
    def __init__(self, run: Run) -> None:
        self.visits: Counter[str] = Counter()
        self.unattended: Counter[str] = Counter()
        """Visits since the last human review, without those that a fork was given."""
        self.has_planned = False
        for step in run.steps.values_list("node_id", "kind", "is_carried_over"):
            self.add(*step)

    def add(self, node_id: str, kind: str, is_carried_over: bool = False) -> None:
        self.visits[node_id] += 1
        self.has_planned |= kind in _PLANNING
        if kind == "human-review":
            self.unattended.clear()
        elif not is_carried_over:
            self.unattended[node_id] += 1
