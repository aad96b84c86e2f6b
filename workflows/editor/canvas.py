"""What the canvas shows of a draft, which may be half built."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from workflows.editor.dry_run import DryRun
from workflows.editor.running.watching import WatchedRun
from workflows.editor.staffing import Staffing
from workflows.editor.viewpoint import Viewpoint
from workflows.language import Edge, Problem, Severity, Workflow
from workflows.layout import Card, Route, lay_out
from workflows.templatetags.workflow_graph import Editing, Mark

# A card has room for two or three words. The inspector and the list of problems say the rest.
SHORT_PROBLEMS = {
    "ambiguous_edge": "Two ways on",
    "check_set_missing": "No such check set",
    "dead_end": "Leads nowhere",
    "endless_loop": "Endless loop",
    "fan_runs_once": "Runs only once",
    "guardrail_missing": "No such guardrail",
    "invalid_fan": "Incomplete fan",
    "invalid_inputs": "Check its inputs",
    "invalid_start": "Cannot start here",
    "invalid_transition": "Wrong edge",
    "missing_field": "Missing field",
    "model_missing": "Model not set up",
    "no_terminal": "Never ends",
    "overlapping_outputs": "Same file twice",
    "role_missing": "Not in the squad",
    "skill_missing": "No such skill",
    "unknown_node": "Broken link",
    "unknown_reference": "Unknown value",
    "unknown_verdict": "Unknown verdict",
    "unknown_workflow": "No such workflow",
    "unreachable_node": "Not connected",
    "unrouted_verdict": "Unrouted verdict",
    "workflow_cycle": "Calls itself",
    "workflow_not_callable": "Cannot be called",
}


@dataclass(frozen=True)
class Canvas:
    workflow: Workflow
    """Without the edges that cannot be drawn."""
    editing: Editing
    marks: dict[str, Mark]
    taken: set[Edge]
    routes: list[tuple[int, Route]]
    """Each with the place of its edge in the draft's list."""
    ports: list[Card]
    start: Card | None
    selected: Card | None


def draw(
    sketch: Workflow,
    viewpoint: Viewpoint,
    problems: Iterable[Problem],
    staffing: Staffing,
    run: DryRun | None,
    watched: WatchedRun | None,
) -> Canvas:
    nodes = sketch.nodes_by_id
    edges = {n: e for n, e in enumerate(sketch.edges) if e.source in nodes and e.target in nodes}
    start = sketch.start if sketch.start in nodes else sketch.nodes[0].id
    workflow = replace(sketch, start=start, edges=tuple(edges.values()))
    layout = lay_out(workflow, viewpoint.columns, viewpoint.arrangement)
    cards = {card.node_id: card for card in layout.cards}
    captions = {
        node.id: member.role_title for node in sketch.nodes if (member := staffing.named_by(node))
    }
    marks, taken = _problems(problems), set[Edge]()
    if run:
        marks, taken = _progress(run), run.taken
    elif watched:
        errors = {node_id: mark for node_id, mark in marks.items() if mark.tone == "failed"}
        # A step can be tried before it is connected, and its result is what the person is after.
        marks |= watched.marks_on(sketch) | ({} if watched.is_step_try else errors)
        taken = watched.taken
    return Canvas(
        workflow,
        Editing(layout, viewpoint.node, captions),
        marks=marks,
        taken=taken,
        routes=list(zip(edges, layout.routes, strict=True)),
        ports=[cards[node.id] for node in sketch.nodes if node.type != "terminal"],
        start=cards.get(sketch.start),
        selected=cards.get(viewpoint.node),
    )


def _problems(problems: Iterable[Problem]) -> dict[str, Mark]:
    def urgency(problem: Problem) -> tuple[bool, bool]:
        return problem.severity is Severity.ERROR, problem.code == "unreachable_node"

    return {
        problem.node_id: Mark(
            "failed" if problem.severity is Severity.ERROR else "attention",
            SHORT_PROBLEMS.get(problem.code, problem.severity.capitalize()),
        )
        for problem in sorted(problems, key=urgency)
    }


def _progress(run: DryRun) -> dict[str, Mark]:
    visits = Counter(visit.node.id for visit in run.visits)
    marks = {
        visit.node.id: Mark("done", visit.verdict or f"Step {n}", visits=visits[visit.node.id])
        for n, visit in enumerate(run.visits, start=1)
    }
    if run.choices:
        gate = run.visits[-1].node.id
        marks[gate] = Mark("attention", "Choose a verdict", visits=visits[gate])
    return marks
