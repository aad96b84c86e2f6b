"""Checks the graph as a whole: every node can be reached, and every run can end."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from projects.base.yaml.problems import Report, nearest, quoted
from workflows.language.model import Node, Workflow
from workflows.language.verdicts import MEANINGS, Meaning


def check_paths(workflow: Workflow, report: Report) -> None:
    workflow = _as_intended(workflow)
    if workflow.start not in workflow.nodes_by_id:
        return
    links = [(edge.source, edge.target) for edge in workflow.edges if edge.source]
    reachable = spread([workflow.start], links)
    for node in workflow.nodes:
        if node.id not in reachable:
            # A spare terminal is harmless. A step that silently never runs is not.
            say = report.warn if node.type == "terminal" else report.error
            message = f"No path leads from the start to {quoted(node.id)}."
            remedy = "Add an edge to it, or remove it."
            say(node.origin.position, "unreachable_node", message, remedy, node.id)
    loops = _loops_without_gate(workflow)
    for loop in loops:
        names = " -> ".join(quoted(node.id) for node in [*loop, loop[0]])
        message = f"The loop {names} has no gate, so it would never end."
        remedy = "Put a review or a check in the loop, or lead it on to a terminal."
        report.error(loop[0].origin.position, "endless_loop", message, remedy, loop[0].id)
    _check_endings(workflow, reachable, {loop[0].id for loop in loops}, report)


def _as_intended(workflow: Workflow) -> Workflow:
    """The graph with misspelt ids corrected. Each is already an error, and need not cause more."""

    def corrected(node_id: str) -> str:
        known = workflow.nodes_by_id
        return node_id if node_id in known else nearest(node_id, known)

    edges = (
        replace(edge, source=corrected(edge.source), target=corrected(edge.target))
        for edge in workflow.edges
    )
    return replace(workflow, start=corrected(workflow.start), edges=tuple(edges))


def _check_endings(
    workflow: Workflow, reachable: set[str], endless: set[str], report: Report
) -> None:
    # Dead ends, endless loops and edges to nowhere ("") count as ends: each has its own error.
    ends = {"", *endless, *(node.id for node in workflow.nodes if not workflow.edges_from(node.id))}
    ends |= {node.id for node in workflow.nodes if node.type == "terminal"}
    can_end = spread(ends, ((edge.target, edge.source) for edge in workflow.edges))
    if trapped := [node for node in workflow.nodes if node.id in reachable - can_end]:
        node = trapped[-1]
        message = f"A run that reaches {quoted(node.id)} can never reach a terminal."
        remedy = "Add an edge that leads on to a node of type terminal."
        report.error(node.origin.position, "no_terminal", message, remedy, node.id)
        return
    forward = (Meaning.PASS, Meaning.OTHERWISE)
    passing = [edge for edge in workflow.edges if MEANINGS.get(edge.when) in forward]
    path = spread([workflow.start], ((edge.source, edge.target) for edge in passing))
    if not path & ends and path <= {edge.source for edge in passing}:
        message = "A run in which every gate passes goes round for ever."
        remedy = "Lead the last gate's passing verdict to a terminal."
        report.warn(workflow.origin.of("start"), "never_succeeds", message, remedy)


def spread(seeds: Iterable[str], links: Iterable[tuple[str, str]]) -> set[str]:
    neighbours = defaultdict(list)
    for here, there in links:
        neighbours[here].append(there)
    found, waiting = set(), list(seeds)
    while waiting:
        if (node_id := waiting.pop()) not in found:
            found.add(node_id)
            waiting += neighbours[node_id]
    return found


def _loops_without_gate(workflow: Workflow) -> list[list[Node]]:
    # A node that gives no verdict has one way on; a fan's branches all meet again.
    onward = {
        node.id: edges[0].target
        for node in workflow.nodes
        if node.runtime_kind not in ("", "terminal")
        and (edges := workflow.edges_from(node.id))
        and not workflow.verdicts(node.id)
    }
    loops = []
    for node_id in list(onward):
        trail = []
        while node_id in onward:
            trail.append(node_id)
            node_id = onward.pop(node_id)
        if node_id in trail:
            loops.append([workflow.node(each) for each in trail[trail.index(node_id) :]])
    return loops
