"""Reviews that follow one another on one tree are opened together, and closed in drawn order.

The run goes through all of them, unless one ends it. Then it follows the gravest verdict.
"""

from dataclasses import replace

from runs.engine.pin import pinned_workflow
from runs.engine.routing.moves import Ending, Move, Trail, approach, route
from runs.engine.routing.required_gates import reviews_owed
from runs.engine.routing.reviewers import is_model_gate
from runs.models import Run, Step
from workflows.language import Meaning, Node, Workflow, meaning

MAX_REVIEWS = 4


def moves_beside(run: Run, first: Move) -> list[Move]:
    """``first``, and the reviews that the run would come to next if each passed."""
    moves = [first]
    while _can_share(moves[-1].node) and len(moves) < MAX_REVIEWS:
        following = _following(run, pinned_workflow(run), moves)
        if following is None or following in moves:
            break
        moves.append(following)
    return moves


def _can_share(node: Node) -> bool:
    """One that may be tried again has the worktree to itself, since a failed try is undone."""
    return is_model_gate(node) and not node.retries


def _following(run: Run, workflow: Workflow, moves: list[Move]) -> Move | None:
    last = moves[-1]
    is_advice = last.is_drawn and not workflow.verdicts(last.node.id)  # The next step reads it.
    if is_advice or (last.node.runtime_kind == "rai" and not run.has_changes):
        return None
    drawn = workflow.follow(last.node.id, "approved") if last.is_drawn else None
    if not (ahead := drawn or workflow.nodes_by_id.get(last.stands_before)):
        return None
    move = approach(run, workflow, ahead)
    if not _can_share(move.node):
        return None
    if not move.is_drawn:
        begun = {each.node.runtime_kind for each in moves}
        owed = (gate for gate in reviews_owed(run) if gate.runtime_kind not in begun)
        return next((Move(gate, ahead.id) for gate in owed), None)
    return move


def route_together(run: Run, step: Step, trail: Trail) -> Move | Ending:
    """Choose what follows ``step`` and those that were opened with it, which are all closed."""
    if not step.place:
        return route(run, step, trail)
    steps = run.steps.opened_with(step)
    objections = [each for each in steps if meaning(each.verdict) is Meaning.REWORK]
    move = route(run, run.steps.deciding(step), trail)
    if isinstance(move, Move) and move.feedback and len(objections) > 1:
        findings = (f"## {each.label}\n{each.output}" for each in objections)
        return replace(move, feedback="\n\n".join(findings))
    return move
