"""Where a fork begins. That can be before the step that was chosen, so that no gate is skipped."""

from runs.engine.pin import pinned_workflow
from runs.engine.routing.required_gates import FIX
from runs.models import Step
from workflows.language import Meaning, Node, meaning

_WORK = (*Step.AUTHORING, "fetch", "work-plan", "fan-out", "fan-in")
_SWITCHES = ("action", "condition")
_ONWARD = (Meaning.PASS, Meaning.OTHERWISE)


def fork_point(step: Step) -> Step:
    """The step itself if it works on the task, and else the first gate that its tree met."""
    so_far = step.run.steps.own().filter(pk__lte=step.pk)
    if step.kind == "outcome-spec":  # Only the last draft is kept, so there is none to revise.
        return so_far.filter(kind="outcome-spec").earliest("pk")
    if step.kind == "fan-in":
        return so_far.filter(kind="fan-out").latest("pk")
    if step.kind in _WORK and step.node_id != FIX.id:  # The fixer needs the proof that failed.
        return step
    point = step
    for earlier in so_far.exclude(pk=step.pk).reverse():
        has_worked = earlier.kind in _WORK and earlier.status == Step.Status.COMPLETED
        if has_worked or _tree(earlier) != _tree(step):
            break
        if earlier.kind not in (*_WORK, *_SWITCHES):
            point = earlier
    return point


def prompted_node(point: Step) -> Node | None:
    """The drawn node whose prompt a fork may replace. A gate keeps its own."""
    if point.kind in Step.AUTHORING and point.is_drawn:
        return pinned_workflow(point.run).node(point.node_id)
    return None


def takes_task(point: Step) -> bool:
    """Whether an agent works on the task from here on, even if no gate sends the work back."""
    if point.kind in ("fetch", "outcome-spec", "work-plan", *Step.AUTHORING):
        return True
    workflow = pinned_workflow(point.run)
    ahead = [point.node_id if point.is_drawn else point.stands_before]
    for node_id in ahead:  # The list grows as it is read.
        onward = (e.target for e in workflow.edges_from(node_id) if meaning(e.when) in _ONWARD)
        ahead += set(onward).difference(ahead)
    return any(node.id in ahead and node.runtime_kind in Step.AUTHORING for node in workflow.nodes)


def last_work(point: Step) -> Step | None:
    """The nearest earlier step from which a fork does take a task."""
    earlier = point.run.steps.own().filter(pk__lt=point.pk, kind__in=_WORK).exclude(node_id=FIX.id)
    return earlier.last()


def _tree(step: Step) -> str:
    return str(step.checkpoint["files"]["tree_hash"])
