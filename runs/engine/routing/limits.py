"""How often agents try again by themselves. Each human review starts every count afresh."""

from runs.engine.pin import pinned_workflow
from runs.engine.routing.required_gates import FIX
from runs.models import Proof, Run, Step
from runs.models.step import StepQuerySet

SAFETY_REVISIONS = 3


def goes_to_fixer(run: Run, step: Step) -> bool:
    """Whether this step's failed check is not the change's doing, or is its last strike."""
    if step.proofs.filter(cause__in=(Proof.Cause.BASE, Proof.Cause.ENVIRONMENT)).exists():
        return True
    last_fix = _fixes(run).last()
    since = run.steps.since_last_review().filter(pk__gt=last_fix.pk if last_fix else 0)
    strikes = since.filter(proofs__cause=Proof.Cause.CHANGE)
    return strikes.contains(step) and strikes.count() >= pinned_workflow(run).limits.code_strikes


def fixer_is_spent(run: Run, step: Step) -> bool:
    """Whether this fix needs a person's leave to start."""
    earlier = _fixes(run).filter(pk__lt=step.pk, status=Step.Status.COMPLETED)
    return earlier.count() >= pinned_workflow(run).limits.fixer_rounds


def is_last_review_round(run: Run, step: Step) -> bool:
    sent_back = run.steps.since_last_review().filter(
        node_id=step.node_id, proofs__result=Proof.Result.FAILED
    )
    return sent_back.count() + 1 >= pinned_workflow(run).limits.review_rounds


def is_last_safety_round(run: Run) -> bool:
    revisions = run.steps.since_last_review().filter(kind="rai", verdict="revise")
    return revisions.count() >= SAFETY_REVISIONS


def _fixes(run: Run) -> StepQuerySet:
    return run.steps.since_last_review().filter(node_id=FIX.id, is_drawn=False)
