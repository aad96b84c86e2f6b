"""From a flow's text to the workflow that does the same, or to every reason why there is none."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.resources import files

from projects.base.yaml.problems import Abandoned, Position, Report
from workflows.flows.document import is_step_list, parse
from workflows.flows.graph_conversion import workflow_of
from workflows.flows.graph_reading import is_graph, read_graph
from workflows.flows.naming import id_of, unused_id
from workflows.flows.reading import Flow, Step, read_flow
from workflows.flows.rules import DEFAULT_CHECKS, check_steps
from workflows.language import Edge, Loaded, Node, Workflow, dump, load

AGENT_STEPS = ("analyze", "plan", "implement")


def is_flow(source: str | bytes) -> bool:
    return is_step_list(source) or is_graph(source)


def convert(source: str | bytes, check_sets: Collection[str] | None = None) -> Loaded:
    """Problems point into the flow. ``check_sets`` are the project's, if there is a project.

    The result has a sketch if every error is one that the editor would show, and can mend.
    """
    report = Report()
    with suppress(Abandoned):
        document = parse(source, report)
        if is_graph(source):
            graph = read_graph(document, report)
            if not _has_errors(report):
                workflow = workflow_of(graph, report)
                places = {box.id: box.origin.position for box in graph.boxes}
                return _verified(workflow, places, graph.origin.position, report)
        else:
            flow = read_flow(document, report)
            check_steps(flow.steps, check_sets, report)
            if not _has_errors(report):
                places = {step.id: step.origin.position for step in flow.steps}
                return _verified(_workflow(flow), places, flow.origin.position, report)
    return Loaded(None, report.problems)


def _has_errors(report: Report) -> bool:
    return bool(Loaded(None, report.problems).errors)


def _verified(
    workflow: Workflow, places: dict[str, Position], top: Position, report: Report
) -> Loaded:
    """What our own rules say of the result is put at the step that it is about."""
    if errors := Loaded(None, report.problems).errors:
        is_whole = all(error.code == "unknown_tool" for error in errors)
        return Loaded(None, report.problems, sketch=workflow if is_whole else None)
    loaded = load(dump(workflow))
    for problem in loaded.problems:
        tell = report.error if problem in loaded.errors else report.warn
        at = places.get(problem.node_id, top)
        tell(at, problem.code, problem.message, problem.remedy, problem.node_id)
    sketch = loaded.sketch and workflow  # The loader's own lacks what it could not read.
    return replace(loaded, problems=report.problems, sketch=sketch)


def _workflow(flow: Flow) -> Workflow:
    steps, ships = flow.steps, flow.steps[-1].type == "ship"
    nodes, taken = [_node(step) for step in steps], {step.id for step in steps}
    if not ships:
        nodes.append(Node(unused_id("done", taken), "terminal", "Done", outcome="success"))
    declined = Node(unused_id("declined", taken), "terminal", "Declined", outcome="declined")
    edges = [edge for at in range(len(nodes) - 1) for edge in _edges(steps, nodes, at, declined)]
    if any(edge.target == declined.id for edge in edges):
        nodes.append(declined)
    return Workflow(
        id=id_of(flow.name),
        name=flow.name,
        description=flow.description,
        start=nodes[0].id,
        nodes=tuple(_with_branches(node, edges) for node in nodes),
        edges=tuple(edges),
        land=ships,
        limits=flow.limits,
    )


def _node(step: Step) -> Node:
    node = Node(step.id, "prompt", step.title or re.sub(r"[-_]", " ", step.id).capitalize())
    notes = step.instructions.strip() and f"Notes for this step:\n{step.instructions.strip()}"
    match step.type:
        case "analyze":
            return replace(node, variant=step.variant, prompt=notes)
        case "plan":
            return replace(node, variant="plan", brainstorm=step.brainstorm, prompt=notes)
        case "implement" | "review":
            model = _feature().node(step.type)
            return replace(node, type=model.type, prompt=_paragraphs(model.prompt, notes))
        case "check":
            name = "" if step.check.casefold() == DEFAULT_CHECKS else step.check
            return replace(node, type="build_test", checks=name)
        case "approve":
            question = _paragraphs(step.prompt, step.instructions)
            return replace(node, type="check", gate_kind="human-review", question=question)
    return replace(node, type="terminal", outcome="success")


def _edges(steps: Sequence[Step], nodes: Sequence[Node], at: int, declined: Node) -> Iterator[Edge]:
    step, following = steps[at], nodes[at + 1]
    if step.type in AGENT_STEPS:
        yield Edge(step.id, following.id)
        return
    yield Edge(step.id, following.id, "approved")
    agents = [each for each in steps[:at] if each.type in AGENT_STEPS]
    if reworkers := [each for each in agents if each.type == "implement"] or agents:
        yield Edge(step.id, reworkers[-1].id, "request-changes")
    yield Edge(step.id, declined.id, "declined")


def _with_branches(node: Node, edges: Sequence[Edge]) -> Node:
    verdicts = tuple(edge.when for edge in edges if edge.source == node.id)
    return replace(node, branches=verdicts) if node.type == "check" else node


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, map(str.strip, texts)))


@cache
def _feature() -> Workflow:
    """A flow's steps have no prompts, so they borrow those of the built-in template."""
    workflow = load((files("workflows") / "catalog/templates/feature.yaml").read_bytes()).workflow
    assert workflow is not None
    return workflow
