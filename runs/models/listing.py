"""What every list of runs shows beside each one."""

from functools import cache

from django.db.models import (
    BooleanField,
    Exists,
    ExpressionWrapper,
    F,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
)
from django.db.models.expressions import Combinable

from runs.models.proof import Proof
from runs.models.request import PendingRequest
from runs.models.run import PULL_REQUEST_STATE, Run
from runs.models.step import Step


def for_listing(runs: QuerySet[Run]) -> QuerySet[Run]:
    """With the present step's label, and what the checks and the safety review made of the tree."""
    open_first = F("ended_at").desc(nulls_first=True)
    steps = Step.objects.filter(run=OuterRef("pk")).order_by(open_first, "pk")
    proofs = Proof.objects.filter(run=OuterRef("pk"), tree_hash=OuterRef("tree_hash"))
    results = proofs.order_by("-pk").values("result")
    return (
        runs.defer("pinned_yaml", "summary")
        .select_related("created_by")
        .annotate(
            step_label=Subquery(steps.values("label")[:1]),
            checks_result=Subquery(results.filter(kind=Proof.Kind.CHECKS, name="")[:1]),
            safety_result=Subquery(results.filter(kind=Proof.Kind.RAI)[:1]),
            **aftermath(),
        )
    )


def aftermath() -> dict[str, Combinable]:
    """Annotations for what became of a run's change after the run had ended."""
    return {"is_reverted": is_reverted(), "pull_request_state": F(PULL_REQUEST_STATE)}


def is_problem() -> Q:
    """It stopped short, and is no round of a pull request that has been merged without it."""
    moot = Run.objects.filter(pk=OuterRef("pk"), delivery__round__tracked__state="merged")
    return Q(status__in=Run.PROBLEMS) & ~Q(Exists(moot))  # So that few rows reach the second.


@cache
def is_reverted() -> Combinable:
    """A run that undoes it has been merged, and has not been undone in turn."""
    merged = Run.objects.filter(Q(status=Run.Status.MERGED) | Q(**{PULL_REQUEST_STATE: "merged"}))
    return ExpressionWrapper(_undone_by(merged.exclude(_undone_by(merged))), BooleanField())


def _undone_by(reverts: QuerySet[Run]) -> Q:
    """A pull request is undone whole, through any of its runs. One query would use no index."""
    whole = reverts.filter(reverts__delivery__tracked=OuterRef("delivery__tracked"))
    return Q(Exists(reverts.filter(reverts=OuterRef("pk")))) | Q(Exists(whole))


def waiting_on_people() -> QuerySet[PendingRequest]:
    """Oldest first. A wait for children, or one with a wake time, ends by itself.

    An ended run has no open request. Saying so lets a database pass over all such runs.
    """
    return PendingRequest.objects.filter(
        closed_at=None, wake_at=None, run__ended_at=None, run__cancel_requested_at=None
    ).exclude(kind=PendingRequest.Kind.CHILD_WORK)
