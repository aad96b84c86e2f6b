from typing import Any

from runs.engine.context import Result, StepContext
from runs.models import PendingRequest, Proof


def perform(context: StepContext) -> Result:
    """A person judges the run's tree. Their approval holds for that tree and no other."""
    run = context.run
    approved = run.proofs.filter(kind=Proof.Kind.APPROVAL, result=Proof.Result.PASSED).last()
    request = context.ask(
        "review",
        PendingRequest.Kind.REVIEW,
        "Review the change." if run.has_changes else "Review the work. No file has been changed.",
        tree_hash=run.tree_hash,
        approved_tree=approved.tree_hash if approved else None,
    )
    verdict, feedback = request.answer["verdict"], _feedback(request.answer)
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
