"""Checks each edge, and that each node's verdicts have somewhere to go."""

from projects.base.yaml.problems import (
    Position,
    Report,
    TransitionIssue,
    either,
    quoted,
    suggestion,
)
from workflows.language import grammar
from workflows.language.model import Edge, Node, Workflow


def check_routing(workflow: Workflow, report: Report) -> None:
    _check_references(workflow, report)
    start = workflow.nodes_by_id.get(workflow.start)
    if start and start.type and not grammar.NODE_TYPES[start.type].can_start:
        message = f"A run cannot start at {quoted(start.id)}: a {start.type} needs earlier work."
        remedy = "Start at the step that comes before it."
        report.error(workflow.origin.of("start"), "invalid_start", message, remedy, start.id)
    for node in workflow.nodes:
        if node.runtime_kind:
            edges = workflow.edges_from(node.id)
            for edge in edges:
                _check_transition(node, edge, workflow.nodes_by_id.get(edge.target), report)
            _check_ambiguity(node, edges, report)
            _check_exits(workflow, node, report)


def _check_references(workflow: Workflow, report: Report) -> None:
    def check(name: str, at: Position, node_id: str = "") -> None:
        if name and name not in workflow.nodes_by_id:
            remedy = suggestion(name, workflow.nodes_by_id, "Add that node, or name another.")
            report.error(at, "unknown_node", f"There is no node {quoted(name)}.", remedy, node_id)

    check(workflow.start, workflow.origin.of("start"))
    for node in workflow.nodes:
        if node.type in ("peer_review", "fan_in"):
            check(node.target, node.origin.of("target"), node.id)
    for edge in workflow.edges:
        check(edge.source, edge.origin.of("from"))
        check(edge.target, edge.origin.of("to"), edge.source)


def _check_transition(node: Node, edge: Edge, target: Node | None, report: Report) -> None:
    kind, target_kind = node.runtime_kind, target.runtime_kind if target else ""
    allowed = grammar.destinations(kind, edge.when)
    if allowed and (not target_kind or target_kind in allowed):
        return
    name, code, at = quoted(node.id), "invalid_transition", edge.origin.of("to")
    if kind == "terminal":
        at = edge.origin.of("from")
        message, remedy = f"No edge can leave the terminal {name}.", "Remove this edge."
    elif not allowed:
        code, at = "unknown_verdict", edge.origin.of("when")
        message = f"Node {name} never gives the verdict {quoted(edge.when)}."
        remedy = _verdict_remedy(node, edge.when)
    else:
        what = f"The verdict '{edge.when}' of {name}" if edge.when else f"Node {name}"
        message = f"{what} cannot lead to {quoted(edge.target)}."
        remedy = f"Lead it to a {either(map(_as_written, allowed))} node."
    alternatives = grammar.transitions(kind, target_kind)
    issue = TransitionIssue(edge.source, edge.target, edge.when, alternatives)
    report.error(at, code, message, remedy, node.id, issue)


def _as_written(runtime_kind: str) -> str:
    """The word by which an author knows a runtime kind."""
    if runtime_kind in grammar.GATE_KINDS:
        return runtime_kind
    return next(t.name for t in grammar.NODE_TYPES.values() if runtime_kind in t.runtime_kinds)


def _verdict_remedy(node: Node, verdict: str) -> str:
    if not node.possible_verdicts:
        return f"Remove 'when': a {node.type} gives no verdict. To branch, add a gate after it."
    return suggestion(verdict, node.possible_verdicts, f"Use {either(node.possible_verdicts)}.")


def _check_ambiguity(node: Node, edges: tuple[Edge, ...], report: Report) -> None:
    seen: dict[str, Edge] = {}
    for edge in edges:
        first = seen.setdefault(edge.target if node.type == "fan_out" else edge.when, edge)
        if first is not edge:
            what = f"an edge for {quoted(edge.when)}" if edge.when else "a plain edge"
            line = first.origin.position.line
            message = f"Node {quoted(node.id)} already has {what}, on line {line}."
            remedy = "Keep one of the two."
            if first.target != edge.target:
                remedy += " To run steps side by side, use a fan_out."
            report.error(edge.origin.position, "ambiguous_edge", message, remedy, node.id)


def _check_exits(workflow: Workflow, node: Node, report: Report) -> None:
    name, edges = quoted(node.id), workflow.edges_from(node.id)
    known = grammar.conditions(node.runtime_kind)
    if node.type == "check" and node.branches:
        _check_branches(workflow, node, report)
    elif node.type != "terminal" and not edges:
        remedy = "Add an edge to the next step, or to a terminal."
        report.error(node.origin.position, "dead_end", f"No edge leaves {name}.", remedy, node.id)
    is_routed = workflow.edge_for(node.id) or any(edge.when not in known for edge in edges)
    if node.possible_verdicts and edges and not is_routed:
        _report_unrouted(node, node.possible_verdicts[0], report)
    if node.type == "condition" and edges and not workflow.edge_for(node.id, "no"):
        _report_unrouted(node, "no", report)


def _check_branches(workflow: Workflow, node: Node, report: Report) -> None:
    for verdict in node.branches:
        if verdict not in grammar.conditions(node.runtime_kind):
            message = f"Node {quoted(node.id)} never gives the verdict {quoted(verdict)}."
            at, remedy = node.origin.of("branches"), _verdict_remedy(node, verdict)
            report.error(at, "unknown_verdict", message, remedy, node.id)
        elif not workflow.edge_for(node.id, verdict):
            _report_unrouted(node, verdict, report)


def _report_unrouted(node: Node, verdict: str, report: Report) -> None:
    message = f"No edge takes the verdict '{verdict}' from {quoted(node.id)}."
    remedy = f"Add an edge from it with 'when: {verdict}'."
    report.error(node.origin.of("branches"), "unrouted_verdict", message, remedy, node.id)
