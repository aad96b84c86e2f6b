"""Adds a step from the palette. One that is put into the flow arrives with all its edges."""

import re
from collections.abc import Container
from dataclasses import replace
from itertools import count

from projects.base.yaml import CannotEdit, Data, Source
from workflows.editor.operations import graph
from workflows.editor.operations.presets import PRESETS, Preset, as_branch
from workflows.language import Edge, Meaning, Node, Workflow, meaning
from workflows.language.verdicts import MEANINGS

STOPS = {"declined": ("Declined", "declined"), "safety-failed": ("Unsafe", "failed")}


def place_step(source: Source, preset: Preset, after: str = "", edge: int | None = None) -> str:
    """After a node, in an edge, or with neither, unconnected."""
    if after:
        return add_next_step(source, preset, after)
    return add_step(source, preset) if edge is None else insert_step(source, preset, edge)


def add_step(source: Source, preset: Preset, after: str = "") -> str:
    """Add a step that nothing leads to yet, with its followers, and return its id."""
    if (
        preset.type == "fan_out"
        and not preset.wanted_id
        and _first(graph.sketch_of(source), "fan_in")
    ):
        return _add_node(source, preset, after)  # The rest of its fan is there.
    ids: dict[str, str] = {}
    for part in (preset, *preset.followers):
        after = ids[part.key] = _add_node(source, part, after)
    for part in (preset, *preset.followers):
        if target := part.fields.get("target"):
            graph.set_node_field(source, ids[part.key], "target", ids.get(str(target), ""))
    for edge in preset.edges:
        graph.add_edge(source, Edge(ids[edge.source], ids[edge.target], edge.when))
    return ids[preset.key]


def add_next_step(source: Source, preset: Preset, after: str) -> str:
    """Put a step between a node and whatever followed it; after a fan_out, add a branch."""
    workflow = graph.sketch_of(source)
    node = graph.find_node(workflow, after)
    if node.type == "terminal":
        raise CannotEdit("Nothing can follow an end. Put the step on the edge that leads to it.")
    if node.type == "fan_out":
        return _add_branch(source, workflow, preset, after)
    if edge := workflow.edge_for(after):
        return insert_step(source, preset, workflow.edges.index(edge))
    node_id = add_step(source, preset, after)
    graph.add_edge(source, Edge(after, node_id, _way_forward(node)))
    _wire(source, node_id, onward="")
    return node_id


def insert_step(source: Source, preset: Preset, index: int) -> str:
    """Put a step in the middle of an edge."""
    workflow = graph.sketch_of(source)
    if not 0 <= index < len(workflow.edges):
        raise CannotEdit("The draft no longer has that edge.")
    edge = workflow.edges[index]
    if graph.find_node(workflow, edge.source).type == "fan_out":
        return _add_branch(source, workflow, preset, edge.source)
    if graph.is_branch(workflow, edge.source) and _first(workflow, "fan_in"):
        raise CannotEdit("A branch of a fan is one step. Add this one after the fan in.")
    node_id = add_step(source, preset, edge.source)
    # A whole fan has brought edges of its own, which may stand before this one.
    graph.set_edge_field(source, graph.sketch_of(source).edges.index(edge), "to", node_id)
    _wire(source, node_id, edge.target)
    return node_id


def free_id(name: str, taken: Container[str]) -> str:
    stem = re.sub(r"[\W_]+", "-", name.lower()).strip("-")[:60] or "step"
    candidates = (f"{stem}-{n}" if n > 1 else stem for n in count(1))
    return next(each for each in candidates if each not in taken)


def _add_node(source: Source, preset: Preset, after: str) -> str:
    labels = {
        source.line(("nodes", n, "label")) or name for n, name in enumerate(graph.node_ids(source))
    }
    numbered = (f"{preset.label} {n}" if n > 1 else preset.label for n in count(1))
    label = next(each for each in numbered if each not in labels)
    node_id = free_id(preset.wanted_id or label, graph.node_ids(source))
    own: dict[str, Data] = {"id": node_id, "type": preset.type, "label": label}
    graph.add_node(source, own | preset.fields | own, after)
    return node_id


def _add_branch(source: Source, workflow: Workflow, preset: Preset, fan_out: str) -> str:
    if preset.type != "prompt" or preset.followers:
        raise CannotEdit("Only an agent step can be a branch of a fan.")
    branches = [e.target for e in workflow.edges_from(fan_out) if e.target in workflow.nodes_by_id]
    node_id = _add_node(source, preset, [fan_out, *branches][-1])
    if not preset.wanted_id:
        name = "{{ item }}" if workflow.node(fan_out).for_each else node_id
        for field, value in as_branch(name).items():
            graph.set_node_field(source, node_id, field, value)
    graph.add_edge(source, Edge(fan_out, node_id))
    if join := _first(workflow, "fan_in"):
        graph.add_edge(source, Edge(node_id, join.id))
    return node_id


def _wire(source: Source, node_id: str, onward: str) -> None:
    """Lead each verdict of a new step to its usual place."""
    workflow = graph.sketch_of(source)
    node = _last_of(workflow, workflow.node(node_id))
    routed = {MEANINGS.get(edge.when) for edge in workflow.edges_from(node.id)}
    if onward and node.type != "terminal" and Meaning.PASS not in routed:
        graph.add_edge(source, Edge(node.id, onward, _way_forward(node)))
    if onward and node.type == "condition" and Meaning.OTHERWISE not in routed:
        graph.add_edge(source, Edge(node.id, onward, "no"))
    # Of two words with one meaning the first is enough: its edge takes both.
    verdicts = node.possible_verdicts if node.runtime_kind else ()
    words = {meaning(each): each for each in reversed(verdicts) if meaning(each) not in routed}
    if Meaning.REWORK in words and (writer := graph.last_writer(workflow, node.id)):
        graph.add_edge(source, Edge(node.id, writer, words[Meaning.REWORK]))
    if Meaning.STOP in words:
        verdict = words[Meaning.STOP]
        graph.add_edge(source, Edge(node.id, _stop(source, workflow, verdict), verdict))
    if Meaning.NO_CHANGES in words and (end := _successful_end(workflow, onward)):
        graph.add_edge(source, Edge(node.id, end, words[Meaning.NO_CHANGES]))


def _last_of(workflow: Workflow, node: Node) -> Node:
    """Of steps that have just come in together, the one that leads on."""
    if node.type == "fan_out" and not workflow.edges_from(node.id):
        return _first(workflow, "fan_in") or node
    for _ in workflow.nodes:
        node = workflow.follow(node.id, "approved") or node
    return node


def _way_forward(node: Node) -> str:
    return next(iter(node.possible_verdicts), "") if node.runtime_kind else ""


def _stop(source: Source, workflow: Workflow, verdict: str) -> str:
    """The end that this verdict already leads to elsewhere, or a new one."""
    label, outcome = STOPS[verdict]
    ends = {node.id: node for node in workflow.nodes if node.type == "terminal"}
    known = [edge.target for edge in workflow.edges if edge.when == verdict and edge.target in ends]
    known += [node.id for node in ends.values() if node.outcome == outcome]
    end = replace(PRESETS["terminal"], label=label, fields={"outcome": outcome})
    return known[0] if known else _add_node(source, end, "")


def _successful_end(workflow: Workflow, node_id: str) -> str:
    for _ in workflow.nodes:
        node, edge = workflow.nodes_by_id.get(node_id), workflow.edge_for(node_id)
        if node and node.type == "terminal":
            return node_id
        node_id = edge.target if edge else ""
    return ""


def _first(workflow: Workflow, node_type: str) -> Node | None:
    return next((node for node in workflow.nodes if node.type == node_type), None)
