"""Two runs of one project, side by side."""

from dataclasses import dataclass
from uuid import UUID

from django.shortcuts import get_object_or_404
from django.utils.functional import cached_property

from projects.llm.providers.models import Usage
from runs.actions.forks.points import prompted_node
from runs.engine.pin import pinned_workflow
from runs.engine.routing.required_gates import current_proofs
from runs.models import Proof, Run, Step


@dataclass(frozen=True)
class Side:
    run: Run
    point: Step | None
    """The step at which the two runs parted, if one is a fork of the other or both of a third."""

    @cached_property
    def usage(self) -> Usage:
        return self.run.usage()

    @cached_property
    def usage_since_fork(self) -> Usage | None:
        """The like-for-like cost: a source also paid for the steps that its fork was given."""
        if self.point is None:
            return None
        if self.point.run_id != self.run.pk:
            return self.usage
        return self.run.model_calls().filter(created_at__gte=self.point.started_at).totals()

    @cached_property
    def prompt(self) -> str | None:
        """This run's prompt for the step at which the two parted."""
        node = prompted_node(self.point) if self.point else None
        return pinned_workflow(self.run).node(node.id).prompt.strip() if node else None

    @property
    def proofs(self) -> list[Proof]:
        return list(current_proofs(self.run).values())


def sides_of(run: Run, other_id: UUID) -> tuple[Side, Side]:
    other = get_object_or_404(run.project.runs, pk=other_id)
    point = _parting(run, other) or _parting(other, run)
    return Side(run, point), Side(other, point)


def _parting(fork: Run, other: Run) -> Step | None:
    point = fork.forked_from
    return point if point and (point.run_id == other.pk or point == other.forked_from) else None
