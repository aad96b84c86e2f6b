"""From a graph to the workflow that does the same."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from projects.base.yaml.problems import Report, quoted, suggestion
from workflows.flows.graph_reading import Box, Graph
from workflows.flows.naming import id_of, unused_id
from workflows.language import Edge, Node, Workflow
from workflows.language.context.conditions import operator_of
from workflows.language.context_grammar import RESERVED_KEYS
from workflows.language.model import EventTrigger, Output, Schedule, Trigger
from workflows.language.rules.paths import spread
from workflows.language.tools import tool_catalog

YES = ("yes", "true", "approve", "approved")
NO = ("no", "false", "reject", "rejected")
START = ""
"""Stands for the triggers, or for whatever precedes the first node. No node has this id."""
# The other product's tools, each with the nearest of ours. None takes the same parameters.
FOREIGN_TOOLS = {
    "browser.do": "browser",
    "knowledge.search": "search_memory",
    "workflows.create": "draft_workflow",
    "workflows.update": "draft_workflow",
    "workflows.instantiate": "instantiate_workflow",
    "workflows.run": "run_workflow",
    "skills.create": "propose_skill",
    "skills.update": "propose_skill",
    "work_create": "request_capability",
    "content.drafts.generate": "",
    "posts.publish": "",
    "subjects.derive_voice": "",
    "engagements.respond": "",
}
_TESTED_AS = {"is_true": "boolean", "greater_than": "number", "less_than": "number"}


def workflow_of(graph: Graph, report: Report) -> Workflow:
    boxes = {box.id: box for box in graph.boxes if box.type != "trigger"}
    if not boxes:
        message = "The graph has no node that does anything."
        raise report.abandon(graph.origin.of("nodes"), "missing_field", message, "Add one.")
    triggers = _wired_triggers(graph, report)
    links = _in_a_row(_links(graph, boxes, report), boxes, report)
    done = Node(unused_id("done", boxes), "terminal", "Done", outcome="success")
    edges = [edge for box in boxes.values() for edge in _edges(box, links, done.id, report)]
    nodes = {box.id: _node(box, edges, report) for box in boxes.values()}
    _ask_for_tested_values(nodes, edges, {each.key for each in graph.inputs}, graph, report)
    return Workflow(
        id=id_of(graph.name),
        name=graph.name,
        description=graph.description,
        template=graph.is_template,
        active=graph.is_active,
        inputs=graph.inputs,
        triggers=tuple(_triggers(triggers, graph, report)),
        start=next((link.target for link in links if link.source == START), next(iter(boxes))),
        nodes=(*nodes.values(), done),
        edges=tuple(edges),
    )


def _wired_triggers(graph: Graph, report: Report) -> list[Box]:
    """Those that start something. Here they all start the same."""
    triggers = [box for box in graph.boxes if box.type == "trigger"]
    starts = {box.id: {e.target for e in graph.edges if e.source == box.id} for box in triggers}
    wired = [box for box in triggers if starts[box.id]] or triggers
    for box in triggers:
        at, trigger = box.origin.position, f"The trigger {quoted(box.id)}"
        if box not in wired:
            message = f"{trigger} leads nowhere, and is left out."
            report.warn(at, "trigger_left_out", message, "Add it if it should start the workflow.")
        elif starts[box.id] != starts[wired[0].id]:
            message = f"{trigger} starts other nodes than {quoted(wired[0].id)}."
            raise report.abandon(at, "separate_starts", message, "Make a graph for each.")
    return wired


def _links(graph: Graph, boxes: dict[str, Box], report: Report) -> list[Edge]:
    """The file's edges, each with "yes", "no" or nothing for its label."""
    links = []
    for edge in graph.edges:
        box, label, at = boxes.get(edge.source), edge.when.casefold(), edge.origin.of("label")
        kind = box.type if box else "trigger"
        when = "yes" if label in YES else "no" if label in NO else ""
        if edge.target not in boxes:
            message = f"This edge leads to the trigger {quoted(edge.target)}."
            raise report.abandon(edge.origin.position, "invalid_transition", message, "Remove it.")
        if not when and (kind == "condition" or (kind == "human-review" and label)):
            message = f"This edge does not say which answer of {quoted(edge.source)} it follows."
            report.error(at, "unknown_verdict", message, "Label it Yes or No.")
        elif label and kind not in ("condition", "human-review"):
            message = f"The label {quoted(edge.when)} is left out, as its node decides nothing."
            report.warn(at, "unused_field", message, "The edge is always taken.")
            when = ""
        when = "" if (kind, when) == ("human-review", "yes") else when
        links.append(replace(edge, source=box.id if box else START, when=when))
    if all(link.source != START for link in links):
        targets = {link.target for link in links}
        firsts = [box for box in boxes.values() if box.id not in targets]
        links += [Edge(START, box.id, origin=box.origin) for box in firsts]
    return list(dict.fromkeys(links))


def _in_a_row(links: list[Edge], boxes: dict[str, Box], report: Report) -> list[Edge]:
    """A run is at one node at a time, so branches that all run take turns."""
    ways = Counter((link.source, link.when) for link in links)
    fork = next((link for link in reversed(links) if ways[link.source, link.when] > 1), None)
    if fork is None:
        return links
    where = f"Several branches follow {quoted(fork.source) if fork.source else 'the start'}"
    message = f"{where}, which has no equal in a graph that also decides or loops."
    refusal = (fork.origin.position, "parallel_branches", message, "Put the nodes in a row.")
    if any(link.when for link in links) or any(b.type == "condition" for b in boxes.values()):
        raise report.abandon(*refusal)
    sorter, reached = TopologicalSorter[str](), {START}
    for link in links:
        sorter.add(link.target, link.source)
    try:
        order = list(sorter.static_order())
    except CycleError:
        raise report.abandon(*refusal) from None
    for node_id in order:
        reached |= {link.target for link in links if link.source == node_id and node_id in reached}
    message, remedy = f"{where}. They run one after another.", "A fan runs them side by side."
    report.warn(fork.origin.position, "branches_in_a_row", message, remedy)
    return [Edge(*pair) for pair in pairwise(each for each in order if each in reached)]


def _edges(box: Box, links: list[Edge], done: str, report: Report) -> Iterator[Edge]:
    """Where the file has no edge, the run is done."""
    leaving = {link.when: link for link in links if link.source == box.id}
    targets = {when: link.target for when, link in leaving.items()}
    if box.type == "condition":
        yield from (Edge(box.id, targets.get(when, done), when) for when in ("yes", "no"))
        return
    yield Edge(box.id, targets.get("", done), "approved" if box.type == "human-review" else "")
    if rejection := leaving.get("no"):
        message = f"The review {quoted(box.id)} takes this edge when changes are requested."
        remedy = "Declining ends the run."
        report.warn(rejection.origin.position, "rejection_is_rework", message, remedy)
        yield Edge(box.id, rejection.target, "request-changes")


def _node(box: Box, edges: list[Edge], report: Report) -> Node:
    data = dict(box.data)
    match box.type:
        case "agent-task":
            _check_tool(box, report)
            return Node(box.id, "action", **data)
        case "ai-task":
            _check_prompt(box, report)
            if "model" in data and ":" not in data["model"]:
                message = (
                    f"The model {quoted(data.pop('model'))} names no provider, and is left out."
                )
                remedy = "Give the node a model as PROVIDER:NAME, or leave it to the squad's."
                report.warn(box.origin.of("model"), "model_left_out", message, remedy, box.id)
            return Node(box.id, "prompt", **data)
        case "human-review":
            verdicts = tuple(edge.when for edge in edges if edge.source == box.id)
            return Node(box.id, "check", gate_kind="human-review", branches=verdicts, **data)
    return Node(box.id, "condition", **data)


def _check_tool(box: Box, report: Report) -> None:
    tool, catalog = box.data["tool"], tool_catalog()
    if tool not in (*catalog.tools, *catalog.unusable):
        remedy = "Name one of ours, or make the node an ai-task whose prompt says what to do."
        if (nearest := FOREIGN_TOOLS.get(tool)) and nearest not in catalog.tools:
            remedy = f"The nearest is {nearest}, which only an agent can use. Make it an ai-task."
        elif nearest:
            remedy = f"The nearest is {nearest}. {remedy}"
        message = f"The node {quoted(box.id)} calls {quoted(tool)}, and there is no such tool here."
        at = box.origin.of("tool")
        report.error(at, "unknown_tool", message, suggestion(tool, catalog.tools, remedy), box.id)


def _check_prompt(box: Box, report: Report) -> None:
    for tool, nearest in FOREIGN_TOOLS.items():
        if re.search(rf"\b{re.escape(tool)}\b", box.data["prompt"]):
            message = f"The prompt of {quoted(box.id)} names {tool}, which agents here do not have."
            remedy = f"The nearest is {nearest}." if nearest else "Say what to do in its place."
            report.warn(box.origin.of("prompt"), "foreign_tool", message, remedy, box.id)


def _ask_for_tested_values(
    nodes: dict[str, Node], edges: list[Edge], inputs: set[str], graph: Graph, report: Report
) -> None:
    """There an agent's whole result joins the context. Here it gives only what is declared."""
    places = {box.id: box.origin.of("key") for box in graph.boxes}
    agents = [node for node in nodes.values() if node.type == "prompt"]
    for agent in agents:
        onward = [
            (edge.source, edge.target)
            for edge in edges
            if edge.source == agent.id or nodes[edge.source].type in ("condition", "check")
        ]
        ahead, asked = spread([agent.id], onward), dict[str, Output]()
        for test in (n for n in nodes.values() if n.id in ahead and n.type == "condition"):
            if test.key in (*inputs, *RESERVED_KEYS, *asked) or "." in test.key:
                continue
            asked[test.key] = Output(test.key, kind := _tested_as(test))
            message = f"The agent of {quoted(agent.id)} is asked for the {kind} {quoted(test.key)}."
            remedy = "Describe it under that node's outputs."
            report.warn(places[test.id], "output_added", message, remedy, agent.id)
        nodes[agent.id] = replace(agent, outputs=tuple(asked.values()))


def _tested_as(test: Node) -> str:
    """As text, "no" would not equal false, nor "1.0" equal 1."""
    operator = operator_of(test)
    if operator in ("equals", "not_equals"):
        if test.value.casefold() in ("true", "false"):
            return "boolean"
        if re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?", test.value):
            return "number"
    return _TESTED_AS.get(operator, "text")


def _triggers(boxes: list[Box], graph: Graph, report: Report) -> Iterator[Trigger]:
    kind, found = graph.trigger_kind, set()
    for box in boxes:
        data = {name: value for name, value in box.data.items() if name != "label"}
        if "cron" in data and kind in ("", "schedule"):
            found.add("schedule")
            yield Schedule(cron=data.pop("cron"), timezone=data.pop("timezone", "UTC"))
        if "event" in data and kind in ("", "event"):
            found.add("event")
            yield EventTrigger(data.pop("event"))
        for name in data:
            message = f"The trigger's '{name}' is left out, as the graph is not started by it."
            report.warn(
                box.origin.of(name), "unused_field", message, "Add a trigger if it should be."
            )
    if kind not in ("", "manual", *found):
        message = f"The file does not hold its {kind}, so the workflow is started by hand."
        remedy = f"Give it {'an' if kind == 'event' else 'a'} {kind} on the Workflows page."
        report.warn(graph.origin.of("triggerKind"), "trigger_left_out", message, remedy)
