from typing import Literal

from runs.agents.assignment import member_for
from runs.agents.tools import REVIEWING
from runs.engine.context import Result, StepContext
from runs.gates.rounds import sends_back
from runs.models import Proof
from runs.turns.judging import Verdict, judge
from workflows.language import Meaning, meaning


class Review(Verdict):
    """Give your verdict: approved to go on, or request-changes to send the work back."""

    verdict: Literal["approved", "request-changes"]


class FinalReview(Verdict):
    """Give your verdict: approved to go on, or request-changes to send the work back.

    declined ends the run. Use it only when no rework could make this right.
    """

    verdict: Literal["approved", "request-changes", "declined"]


def perform(context: StepContext) -> Result:
    """Another agent reviews. With no verdict drawn, its findings are advice to the next step."""
    drawn = {meaning(verdict): verdict for verdict in context.workflow.verdicts(context.node.id)}
    form: type[Review | FinalReview] = FinalReview if Meaning.STOP in drawn else Review
    review = judge(context, member_for(context.run, context.node), "peer_review", REVIEWING, form)
    if not drawn:
        return Result(output=review.feedback)
    verdict: str = review.verdict
    if verdict != "declined":
        kind, objects = Proof.Kind.PEER_REVIEW, verdict == "request-changes"
        if not sends_back(context, kind, review.feedback, objects=objects, name=context.node.id):
            verdict = "approved"
    return Result(drawn.get(meaning(verdict), verdict), review.feedback)
