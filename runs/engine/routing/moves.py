"""Where a run goes after a step."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise

from runs.engine import pull_requests
from runs.engine.exits import StepFailed
from runs.engine.pin import pinned_workflow
from runs.engine.routing import prelude, required_gates, steering
from runs.engine.routing.limits import goes_to_fixer
from runs.engine.routing.required_gates import is_sign_off
from runs.models import Run, Step
from workflows.language import Meaning, Node, Workflow, meaning
from workflows.language.verdicts import outcome_of

_PLANNING = ("coordinator-composed", "fan-out", "work-plan")
MAX_LOOP_ROUNDS = 25
MAX_UNATTENDED_STEPS = 500

_GATES = ("build-test", "human-review", "peer-review", "rai", "rubberduck")
_DELIVERIES = ("merge", "open-pull-request")
_WORK = ("agent", "coordinator-composed", "fan-in")
_UNDRAWN = required_gates.LANDING_NODES | prelude.PRELUDE_NODES


class Trail:
    """The steps that a run has taken. Only its holder adds one, so a walk reads them once."""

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


@dataclass(frozen=True)
class Move:
    node: Node
    stands_before: str = ""
    feedback: str = ""

    @property
    def is_drawn(self) -> bool:
        """By identity, since a workflow may give a node of its own the same id."""
        return self.node is not _UNDRAWN.get(self.node.id)


@dataclass(frozen=True)
class Ending:
    status: Run.Status
    reason: str = ""
    message: str = ""


def node_of(run: Run, step: Step) -> Node:
    return pinned_workflow(run).node(step.node_id) if step.is_drawn else _UNDRAWN[step.node_id]


def first_move(run: Run) -> Move:
    return Move(required_gates.FETCH) if pull_requests.delivery_of(run) else _opening(run)


def _opening(run: Run) -> Move:
    if node := prelude.first_node(run):
        return Move(node)
    workflow = pinned_workflow(run)
    return Move(workflow.node(workflow.start))


def route(run: Run, step: Step, trail: Trail) -> Move | Ending:
    """Choose what follows ``step``, which has just been closed."""
    node, sense = node_of(run, step), meaning(step.verdict)
    if node is required_gates.FETCH:
        return _into_round(run, step) if pull_requests.round_of(run) else _opening(run)
    if leaving := _out_of_round(run, step, node):
        return leaving
    if step.kind == "open-pull-request" and sense is Meaning.BLOCKED:
        return Move(required_gates.REWORK, step.stands_before or node.id, step.output)
    if node is prelude.OUTCOME and sense is Meaning.REWORK:
        return Move(node, feedback=step.output)
    if node is prelude.OUTCOME:
        return Move(prelude.PLAN)
    workflow = pinned_workflow(run)
    if node is prelude.PLAN:
        return Move(workflow.node(workflow.start))
    if node is prelude.REVERT and sense is Meaning.BLOCKED:
        return Move(workflow.node(workflow.start), feedback=step.output)
    if node is prelude.REVERT:  # Git has done the first node's work.
        node = workflow.node(workflow.start)
        return Move(workflow.follow(node.id) or node)
    if node.retries and step.status == Step.Status.FAILED:
        return Move(node, feedback=step.feedback)
    if node.type == "fan_out":  # Its branches are child runs, for which the join waits.
        return Move(workflow.fan_in_of(node))
    if node.type == "terminal":
        cause = run.steps.exclude(pk=step.pk).last()
        return ending_of(run, node.outcome, cause and run.steps.deciding(cause))
    _check_bounds(trail, step)
    if step.kind in _DELIVERIES and step.output == steering.HELD_BACK:
        return _back_to_author(run, workflow, step.stands_before or step.node_id)
    again = _after_hand_edits(run, workflow, step) if sense is Meaning.PASS else None
    if step.kind == "human-review" and step.status == Step.Status.SKIPPED:  # It was withdrawn.
        if steering.has_unheard_steering(run) and (writer := last_writer(run, workflow)):
            return Move(writer, feedback=steering.FEEDBACK)
        again = again or workflow.node(step.stands_before or step.node_id)
    move = (
        approach(run, workflow, again, step) if again else _route_drawn(run, workflow, step, node)
    )
    if sense is Meaning.PASS and isinstance(move, Move):
        return _for_steering(run, workflow, step, move) or move
    return move


def _into_round(run: Run, fetch: Step) -> Move:
    """The pull request goes back to an author, and then along the way that it came from them."""
    round_ = pull_requests.round_of(run)
    assert round_ is not None
    first = round_.tracked.pushes().filter(added_to="").latest("pk")
    steps = list(first.delivery.run.steps.filter(started_at__lte=first.created_at))
    ahead = steps[-1]
    for step, following in pairwise(steps):
        is_work = step.kind == "revert" or (step.is_drawn and step.kind in _WORK)
        if is_work and _tree_at(step) != _tree_at(following):
            ahead = following
    return Move(required_gates.REWORK, ahead.stands_before or ahead.node_id, fetch.output)


def _tree_at(step: Step) -> str | None:
    """As the step began."""
    tree: str | None = (step.original or step).checkpoint.get("files", {}).get("tree_hash")
    return tree


def _out_of_round(run: Run, step: Step, node: Node) -> Move | Ending | None:
    """A round is over once it has pushed. With nothing to push, it passes no gate either."""
    is_undrawn = node is required_gates.REWORK or node is required_gates.SCRIBE
    if not ((is_undrawn or step.kind == "open-pull-request") and pull_requests.round_of(run)):
        return None
    has_tried = pull_requests.delivered(run) or pull_requests.failure_of(run)
    if not (has_tried or pull_requests.adds_nothing_to(run) or not run.has_changes):
        return None
    if node is required_gates.SCRIBE:
        return ending_of(run, "success", None)
    stands_before = step.stands_before or node.id
    if not has_tried and steering.has_unheard_steering(run):
        return Move(required_gates.REWORK, stands_before, steering.FEEDBACK)
    return Move(required_gates.SCRIBE, stands_before)


def _for_steering(run: Run, workflow: Workflow, step: Step, move: Move) -> Move | None:
    """The way back to an author, if no work lies ahead in which steering would be heard."""
    is_ending = move.node.type in ("merge", "open_pull_request", "scribe", "terminal")
    gates = (node_of(run, step), move.node)
    is_review = any(
        node.runtime_kind == "human-review" and not is_sign_off(workflow, node) for node in gates
    )
    if move.node.type in required_gates.WORK_TYPES or not (is_ending or is_review):
        return None
    if step.kind in (*_DELIVERIES, "scribe") or not steering.has_unheard_steering(run):
        return None
    return _back_to_author(run, workflow, move.stands_before or move.node.id)


def _back_to_author(run: Run, workflow: Workflow, stands_before: str) -> Move:
    if writer := last_writer(run, workflow):
        return Move(writer, feedback=steering.FEEDBACK)
    return Move(required_gates.REWORK, stands_before, steering.FEEDBACK)


def _after_hand_edits(run: Run, workflow: Workflow, step: Step) -> Node | None:
    """A tree that changed under a gate or a delivery goes back to the first gate that it met."""
    if _tree_at(step) in (None, run.tree_hash) or step.kind not in (*_GATES, *_DELIVERIES):
        return None
    is_held_back = step.kind in _DELIVERIES and step.status == Step.Status.SKIPPED
    again = workflow.node(step.stands_before or step.node_id) if is_held_back else None
    for earlier in run.steps.reverse():
        node = node_of(run, earlier)
        if earlier.kind in _WORK or earlier.wrote_files or is_sign_off(workflow, node):
            break
        if earlier.kind in _GATES and earlier.is_drawn:
            again = node
    return again


def _route_drawn(run: Run, workflow: Workflow, step: Step, node: Node) -> Move | Ending:
    sense = meaning(step.verdict)
    drawn = workflow.follow(node.id, step.verdict) if step.is_drawn else None
    if node is required_gates.CHECKS and sense is Meaning.REWORK:
        early_for = required_gates.drawn_checks_after(run, workflow, step)
        drawn = workflow.follow(early_for.id, step.verdict) if early_for else None
    if sense is Meaning.STOP:
        return approach(run, workflow, drawn, step) if drawn else ending_of(run, "", step)
    if sense is Meaning.REWORK and goes_to_fixer(run, step):
        return Move(required_gates.FIX, step.stands_before or node.id, step.output)
    if sense is Meaning.REWORK and (agent := drawn or last_writer(run, workflow)):
        return Move(_author_in(run, workflow, agent) or agent, feedback=step.output)
    if sense is Meaning.BLOCKED and drawn and drawn.type == "prompt":
        return Move(drawn, feedback=step.output)
    if sense in (Meaning.REWORK, Meaning.BLOCKED):
        # No agent is drawn to take this on, so one does on the way to the next gate.
        return Move(required_gates.REWORK, step.stands_before or (drawn or node).id, step.output)

    ahead = workflow.node(step.stands_before) if step.stands_before else drawn
    ahead = ahead or workflow.follow(node.id, "approved")
    if ahead is None:
        raise StepFailed(
            "verdict_unrouted",
            f'"{step.label}" ended with "{step.verdict}", and no edge leads on from that verdict.',
        )
    move = approach(run, workflow, ahead, step)
    takes_feedback = node.type == "workflow" and move.node.type in ("prompt", "workflow")
    return replace(move, feedback=step.feedback) if takes_feedback else move


def _author_in(run: Run, workflow: Workflow, node: Node) -> Node | None:
    """Who did a called workflow's work. One that is called only for rework runs whole."""
    ways_in = (meaning(edge.when) for edge in workflow.edges_to(node.id))
    is_for_rework = node.id != workflow.start and all(way is Meaning.REWORK for way in ways_in)
    if node.type != "workflow" or is_for_rework:
        return None
    return last_writer(run, workflow, within=f"{node.id}/")


def last_writer(run: Run, workflow: Workflow, within: str = "") -> Node | None:
    """The drawn prompt or composed stage that last changed a file, or else the last that ran.

    Its id begins with ``within``.
    """
    runs = pull_requests.with_runs_it_reworks(run)
    writers = Step.objects.filter(run__in=runs, kind__in=Step.AUTHORING, is_drawn=True)
    writers = writers.filter(node_id__startswith=within) if within else writers
    step = writers.filter(wrote_files=True).last() or writers.last()
    return workflow.node(step.node_id) if step else None


def approach(run: Run, workflow: Workflow, node: Node, after: Step | None = None) -> Move:
    """The node, or else the first gate that is owed before it."""
    end = node
    while end.type in ("scribe", "open_pull_request") and (following := workflow.follow(end.id)):
        end = following
    succeeding = end.type == "terminal" and _outcome(end.outcome, after) == "success"
    owed = required_gates.owed_before(run, workflow, node, succeeding=succeeding)
    return Move(owed, stands_before=node.id) if owed else Move(node)


def _check_bounds(trail: Trail, step: Step) -> None:
    """Ends the loops that no gate's own limit does. Each human review starts the count again."""
    if trail.unattended.total() >= MAX_UNATTENDED_STEPS:
        raise StepFailed(
            "step_limit_reached", f"The run took {MAX_UNATTENDED_STEPS} steps without a review."
        )
    is_switch = step.kind in ("action", "condition")
    if is_switch and trail.unattended[step.node_id] > MAX_LOOP_ROUNDS:
        raise StepFailed(
            "loop_limit_reached", f'The run came back to "{step.label}" {MAX_LOOP_ROUNDS} times.'
        )


def _outcome(stated: str, cause: Step | None) -> str:
    return outcome_of(stated, cause.verdict if cause else "")


def ending_of(run: Run, stated: str, cause: Step | None) -> Ending:
    outcome, said = _outcome(stated, cause), cause.output if cause else ""
    if outcome == "declined":
        return Ending(Run.Status.DECLINED, "declined", said)
    if outcome == "failed":
        unsafe = cause is not None and cause.verdict == "safety-failed"
        return Ending(Run.Status.FAILED, "safety_failed" if unsafe else "workflow_failed", said)
    if run.parent_id:
        return Ending(Run.Status.ASSEMBLE_READY, "assemble_ready", said)
    if failure := pull_requests.failure_of(run):
        kept = f"The change is on the branch {run.worktree_branch}, in {run.project.path}."
        message = f"The change was not delivered. {failure}\n\n{kept}"
        return Ending(Run.Status.FAILED, "pull_request_failed", message)
    if opened := pull_request_ending(run):
        return opened
    if tracked := pull_requests.adds_nothing_to(run):
        same = f"No file was changed, so nothing was added to {tracked}."
        return Ending(Run.Status.COMPLETED, "no_changes", same)
    if not run.has_changes and (round_ := pull_requests.round_of(run)):
        empty = f"Nothing is left of the change, so nothing was pushed. Close {round_.tracked}."
        return Ending(Run.Status.COMPLETED, "no_changes", empty)
    if run.has_unlanded_changes:
        kept = f"This workflow does not land. The result is on the branch {run.worktree_branch}."
        return Ending(Run.Status.COMPLETED, "kept_on_branch", kept)
    if run.landed_commit:
        return merged_ending(run)
    if run.has_changes:
        there = f"{run.target_branch} already holds this change, so there was nothing to merge."
        return Ending(Run.Status.COMPLETED, "already_on_branch", there)
    if review := run.steps.filter(kind="review-pull-request", status=Step.Status.COMPLETED).last():
        return Ending(Run.Status.COMPLETED, "review_posted", review.output)
    return Ending(
        Run.Status.COMPLETED, "no_changes", "No file was changed, so there was nothing to merge."
    )


def merged_ending(run: Run) -> Ending:
    landed = f"Merged into {run.target_branch} as {run.landed_commit[:8]}."
    return Ending(Run.Status.MERGED, "merged", landed)


def pull_request_ending(run: Run) -> Ending | None:
    if pull_request := pull_requests.delivered(run):
        message = f"Opened {pull_request} against {pull_request.base}: <{pull_request.url}>"
        if pull_request.added_to:
            message = f"Added {pull_request.commit[:8]} to {pull_request}: <{pull_request.url}>"
        return Ending(Run.Status.COMPLETED, "pull_request_opened", message)
    return None
