from typing import Any

from runs.engine.context import Result, StepContext
from runs.gates.rounds import leftovers
from runs.gates.sign_off import is_sign_off
from runs.models import PendingRequest, Proof


def perform(context: StepContext) -> Result:
    """A person's approval holds for this tree and no other, or at a sign-off, for none."""
    run, question = context.run, context.node.question.strip()
    approves_tree = not is_sign_off(context.workflow, context.node)
    usual = (
        "Review the change." if run.has_changes else "Review the work. No file has been changed."
    )
    approved = run.proofs.filter(kind=Proof.Kind.APPROVAL, result=Proof.Result.PASSED).last()
    request = context.ask(
        "review",
        PendingRequest.Kind.REVIEW,
        question or usual,
        tree_hash=run.tree_hash,
        approved_tree=approved.tree_hash if approved else None,
        question=question,
        approves_tree=approves_tree,
        leftovers=[{"step": each.step.label, "findings": each.note} for each in leftovers(run)],
    )
    verdict, feedback = request.answer["verdict"], _feedback(request.answer)
    if approves_tree:
        result = Proof.Result.PASSED if verdict == "approved" else Proof.Result.FAILED
        context.prove(Proof.Kind.APPROVAL, result, feedback, approver=request.answered_by)
    return Result(verdict, feedback)


def _feedback(answer: dict[str, Any]) -> str:
    comments = "\n".join(
        f"- `{comment['path']}`, {'removed ' * (comment['side'] == 'old')}line {comment['line']}: "
        f"{comment['text']}"
        for comment in answer["comments"]
    )
    return f"{answer['feedback']}\n\n{comments}".strip()
