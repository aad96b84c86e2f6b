from functools import partial
from typing import Any

from runs.agents.remembering.promotions import promoted_decisions
from runs.checks.cautions.finding import find_cautions
from runs.checks.gates.rounds import leftovers
from runs.checks.reviews.edits import commit_of
from runs.coordinator.outcomes import unconfirmed_reading
from runs.engine.context import Result, StepContext
from runs.engine.routing.required_gates import is_sign_off
from runs.engine.routing.steering import has_unheard_steering
from runs.models import PendingRequest, Proof, Step
from runs.workspace.git.merging import carry_change

WITHDRAWN = Result(
    output="The review was withdrawn, and will be asked for again.", status=Step.Status.SKIPPED
)


def perform(context: StepContext) -> Result:
    """A person's approval holds for this tree and no other, or at a sign-off, for none."""
    run, question = context.run, context.node.question.strip()
    approves_tree = not is_sign_off(context.workflow, context.node)
    if not context.is_new and _is_overtaken(context, approves_tree=approves_tree):
        return WITHDRAWN
    usual = (
        "Review the change." if run.has_changes else "Review the work. No file has been changed."
    )
    request = context.ask(
        "review",
        PendingRequest.Kind.REVIEW,
        question or usual,
        tree_hash=run.tree_hash,
        **context.journal.once("since", lambda: _findings(context)),
        question=question,
        outcome=unconfirmed_reading(run),
        approves_tree=approves_tree,
        decisions=promoted_decisions(run) if approves_tree else [],
        leftovers=[{"step": each.step.label, "findings": each.note} for each in leftovers(run)],
    )
    context.step.agent_name = ""  # A crash may have left that of an author who answered.
    if edits := list(context.step.file_edits.all()):
        build = partial(commit_of, context.bench.repository, run, edits)
        context.hand_edits.add_commit(context.journal.once("edited", build))
    if not (verdict := request.answer["verdict"]):
        return WITHDRAWN
    feedback = _feedback(request.answer)
    if approves_tree:
        result = Proof.Result.PASSED if verdict == "approved" else Proof.Result.FAILED
        context.prove(Proof.Kind.APPROVAL, result, feedback, approver=request.answered_by)
    return Result(verdict, feedback)


def _is_overtaken(context: StepContext, *, approves_tree: bool) -> bool:
    """By edits or a note, as when the run was taken over before this step could ask."""
    if context.step.requests.filter(kind=PendingRequest.Kind.REVIEW).exists():
        return False
    is_steered = approves_tree and has_unheard_steering(context.run)
    return is_steered or context.hand_edits.change_the_tree()


def _findings(context: StepContext) -> dict[str, object]:
    return {**_since_approval(context), "cautions": find_cautions(context)}


def _since_approval(context: StepContext) -> dict[str, object]:
    """The tree to compare with. If the target was merged in since, it is merged into that too."""
    run = context.run
    approved = run.proofs.filter(kind=Proof.Kind.APPROVAL, result=Proof.Result.PASSED).last()
    if approved is None:
        return {"approved_tree": None, "sent_back": "", "conflicts": []}
    merge = run.steps.failed_merges().filter(pk__gt=approved.step_id).last()
    if merge is None:
        return {"approved_tree": approved.tree_hash, "sent_back": "", "conflicts": []}
    then = approved.step.checkpoint["files"]
    since = then["landed_tree"] or then["base_tree"]
    carried = carry_change(context.bench.repository, since, approved.tree_hash, onto=run.base_tree)
    has_failed_checks = merge.proofs.filter(result=Proof.Result.FAILED).exists()
    return {
        "approved_tree": carried.tree,
        "sent_back": "checks" if has_failed_checks else "conflict",
        "conflicts": carried.conflicts,
    }


def _feedback(answer: dict[str, Any]) -> str:
    return f"{answer['feedback']}\n\n{''.join(map(_line_of, answer['comments']))}".strip()


def _line_of(comment: dict[str, Any]) -> str:
    """A review that release 0.1.0 stored has no numbers."""
    number = f"Comment {comment['number']}, " if "number" in comment else ""
    line = f"{'removed ' * (comment['side'] == 'old')}line {comment['line']}"
    return f"- {number}`{comment['path']}`, {line}: {comment['text']}\n"
