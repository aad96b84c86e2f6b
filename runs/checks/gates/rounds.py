"""An agent's review may run out of rounds. Its findings are then left over, for a person."""

from runs.engine.context import StepContext
from runs.engine.routing.limits import is_last_review_round
from runs.models import Proof, Run

_REVIEWS = (Proof.Kind.PEER_REVIEW, Proof.Kind.RUBBERDUCK)


def sends_back(
    context: StepContext, kind: Proof.Kind, feedback: str, *, objects: bool, name: str = ""
) -> bool:
    """Record a review's finding, and say whether the work goes back for it."""
    if not objects:
        result = Proof.Result.PASSED
    elif is_last_review_round(context.run, context.step):
        result = Proof.Result.FLAGGED
    else:
        result = Proof.Result.FAILED
    context.prove(kind, result, feedback, name=name)
    return result == Proof.Result.FAILED


def leftovers(run: Run) -> list[Proof]:
    """Unlike a proof, a finding outlasts a change of tree. Only its own gate can withdraw it."""
    reviews = run.proofs.filter(kind__in=_REVIEWS).select_related("step")
    latest = {proof.step.node_id: proof for proof in reviews}
    return [proof for proof in latest.values() if proof.result == Proof.Result.FLAGGED]
