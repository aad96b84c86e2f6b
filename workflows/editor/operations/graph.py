"""Operations on a draft's fields, nodes and edges. The draft must parse, but need not be valid.

A node is named by its id, and an edge by its place in the list.
"""

from collections.abc import Iterable

from projects.base.yaml import CannotEdit, Data, Path, Source
from projects.base.yaml.problems import quoted
from workflows.language import Edge, Meaning, Node, Workflow, load
from workflows.language.fields import Field, Kind
from workflows.language.grammar import (
    DESTINATIONS,
    EDGE_FIELDS,
    LIMIT_FIELDS,
    NODE_FIELDS,
    ON_BY_DEFAULT,
    ROOT_FIELDS,
    RUNTIME_KINDS,
)
from workflows.language.rules.paths import spread
from workflows.language.verdicts import MEANINGS

FORWARD = (Meaning.PASS, Meaning.OTHERWISE)
NO_PATHS = "[]"
"""What a person types for a scope that allows nothing, since an empty field allows anything."""


def sketch_of(source: Source) -> Workflow:
    return load(source.text).sketch or Workflow("", "")


def set_workflow_field(source: Source, name: str, value: Data) -> None:
    """Here and below, an empty value removes the key. So does false, but for a switch."""
    if name in LIMIT_FIELDS:
        limit = None if value == "" else int(str(value))
        set_part(source, ("limits", name), limit, LIMIT_FIELDS)
    elif name not in ON_BY_DEFAULT:
        set_field(source, (), ROOT_FIELDS, name, value)
    elif value:  # These switches are on by default.
        source.remove((name,))
    else:
        source.set((name,), False, ROOT_FIELDS)


def set_part(source: Source, path: Path, value: Data | None, order: Iterable[str] = ()) -> None:
    """A part of a field that holds fields. None removes it, and the field too once it is empty."""
    holder = path[:-1]
    if value is None:
        source.remove(path)
        if isinstance(holder[-1], str) and not source.get(holder):
            source.remove(holder)
    elif source.get(holder):
        source.set(path, value, order)
    else:
        source.set(holder, {str(path[-1]): value}, NODE_FIELDS if holder[1:] else ROOT_FIELDS)


def set_node_field(source: Source, node_id: str, name: str, value: Data) -> None:
    if name == "id":
        rename_node(source, node_id, str(value))
        return
    set_field(source, node_path(source, node_id), NODE_FIELDS, name, value)
    if name == "gate_kind" and value in RUNTIME_KINDS:
        _translate_verdicts(source, node_id, RUNTIME_KINDS[str(value)].verdicts)


def set_edge_field(source: Source, index: int, name: str, value: Data) -> None:
    set_field(source, _edge_path(source, index), EDGE_FIELDS, name, value)


def set_field(source: Source, at: Path, fields: dict[str, Field], name: str, value: Data) -> None:
    if value == [NO_PATHS] and fields[name].kind is Kind.GLOBS:
        source.set((*at, name), [], fields)
    elif value or (value is False and fields[name].kind is Kind.SWITCH):
        source.set((*at, name), value, fields)
    else:
        source.remove((*at, name))


def add_node(source: Source, fields: dict[str, Data], after: str = "") -> None:
    _require_free(source, str(fields["id"]))
    require_below_limit(source, "nodes")
    place = int(node_path(source, after)[-1]) if after else -1
    is_first = not source.get(("nodes",))
    source.add(("nodes",), fields, place, ROOT_FIELDS)
    if is_first and not source.get(("start",)):
        set_workflow_field(source, "start", fields["id"])


def rename_node(source: Source, node_id: str, new_id: str) -> None:
    """The start, edges and ``target`` fields that name it follow."""
    path = node_path(source, node_id)
    if new_id == node_id:
        return
    _require_free(source, new_id)
    # An older gate takes its kind from its id, and would lose it.
    node = sketch_of(source).nodes_by_id.get(node_id)
    if node and node.gate_kind and not source.get((*path, "gate_kind")):
        source.set((*path, "gate_kind"), node.gate_kind, NODE_FIELDS)
    source.set_all([(*path, "id"), *_references(source, node_id)], new_id)


def delete_node(source: Source, node_id: str) -> None:
    """Each edge that led to it moves to the step that takes its place, or goes if there is none."""
    workflow = sketch_of(source)
    gone = [node.id for node in with_its_fan(workflow, find_node(workflow, node_id))]
    for index, edge in reversed(list(enumerate(workflow.edges))):
        is_arriving = edge.target == node_id and edge.source not in gone
        if is_arriving and (heir := _heir(workflow, edge)):
            set_edge_field(source, index, "to", heir)
        elif edge.source in gone or edge.target in gone:
            delete_edge(source, index)
    if workflow.start == node_id:
        set_workflow_field(source, "start", _successor(workflow, node_id))
    for each in gone:
        for reference in _references(source, each):
            source.remove(reference)
        source.remove(node_path(source, each))


def consequences_of_deleting(workflow: Workflow, node: Node) -> str:
    """What a person might not expect, if anything."""
    arriving = workflow.edges_to(node.id)
    reworks = (edge for edge in arriving if MEANINGS.get(edge.when) is Meaning.REWORK)
    sentences = ["Deleted the whole fan."] if with_its_fan(workflow, node)[1:] else []
    for heir in dict.fromkeys(_heir(workflow, edge) for edge in reworks):
        sentences.append(
            f"Rework now goes to “{workflow.node(heir).label}”."
            if heir
            else "No agent step is left to take the rework that led to it."
        )
    return " ".join(sentences)


def add_edge(source: Source, edge: Edge) -> int:
    """It goes beside the other edges of the node that it leaves. Returns its index."""
    require_below_limit(source, "edges")
    fields: dict[str, Data] = {"from": edge.source, "to": edge.target}
    if edge.when:
        fields["when"] = edge.when
    indices = range(source.count(("edges",)))
    leaving, arriving = (
        [n for n in indices if source.line(("edges", n, end)) == edge.source]
        for end in ("from", "to")
    )
    return source.add(("edges",), fields, max(leaving or arriving, default=-1), ROOT_FIELDS)


def connect(source: Source, edge: Edge) -> int:
    """A verdict has one way on, so an edge that already takes it is moved. Returns the index."""
    workflow = sketch_of(source)
    fans_out = find_node(workflow, edge.source).type == "fan_out"
    find_node(workflow, edge.target)
    for index, other in enumerate(workflow.edges):
        if other == edge or (
            not fans_out and (other.source, other.when) == (edge.source, edge.when)
        ):
            set_edge_field(source, index, "to", edge.target)
            return index
    return add_edge(source, edge)


def delete_edge(source: Source, index: int) -> None:
    source.remove(_edge_path(source, index))


def find_node(workflow: Workflow, node_id: str) -> Node:
    if node_id not in workflow.nodes_by_id:
        raise CannotEdit(f"The draft has no node {quoted(node_id)}.")
    return workflow.node(node_id)


def with_its_fan(workflow: Workflow, node: Node) -> list[Node]:
    """A fan_out stands for its branches and their fan_in too, if it leads to one."""
    branches = workflow.branches_of(node) if node.type == "fan_out" else []
    joins = {
        each.id: edge.target
        for each in branches
        for edge in workflow.edges_from(each.id)
        if each.type == "prompt" and _type_of(workflow, edge.target) == "fan_in"
    }
    return [node, *map(workflow.node, [*joins, *dict.fromkeys(joins.values())])]


def _type_of(workflow: Workflow, node_id: str) -> str:
    return workflow.node(node_id).type if node_id in workflow.nodes_by_id else ""


def is_branch(workflow: Workflow, node_id: str) -> bool:
    return workflow.fan_out_of(node_id) is not None


def last_writer(workflow: Workflow, node_id: str, without: str = "") -> str:
    """The nearest earlier agent step that rework may return to."""
    trail = [node_id]
    for here in trail:
        if here not in (node_id, without) and _may_take(workflow, here, Meaning.REWORK):
            return here
        for edge in workflow.edges_to(here):
            is_new = edge.source in workflow.nodes_by_id and edge.source not in trail
            if is_new and MEANINGS.get(edge.when) in FORWARD:
                trail.append(edge.source)
    return ""


def node_ids(source: Source) -> list[str]:
    return [source.line(("nodes", n, "id")) for n in range(source.count(("nodes",)))]


def node_path(source: Source, node_id: str) -> Path:
    ids = node_ids(source)
    if not node_id or node_id not in ids:
        raise CannotEdit(f"The draft has no node {quoted(node_id)}.")
    return "nodes", ids.index(node_id)


def _edge_path(source: Source, index: int) -> Path:
    if not 0 <= index < source.count(("edges",)):
        raise CannotEdit("The draft no longer has that edge.")
    return "edges", index


def _references(source: Source, node_id: str) -> list[Path]:
    paths: list[Path] = [("start",)]
    paths += [("nodes", n, "target") for n in range(source.count(("nodes",)))]
    paths += [("edges", n, end) for n in range(source.count(("edges",))) for end in ("from", "to")]
    return [path for path in paths if source.line(path) == node_id]


def _successor(workflow: Workflow, node_id: str) -> str:
    """The step that can take this one's place. A branch and a fan_in have none."""
    node = find_node(workflow, node_id)
    if node.type == "fan_in" or is_branch(workflow, node_id):
        return ""
    whole = with_its_fan(workflow, node)
    edge = workflow.edge_for(whole[-1].id)
    return edge.target if edge and edge.target not in (each.id for each in whole) else ""


def _heir(workflow: Workflow, edge: Edge) -> str:
    """Where an edge leads once its target is gone: the next step that its verdict may reach.

    Rework must come by its gate again, so failing that it returns to an earlier agent step.
    """
    meant, passed = MEANINGS.get(edge.when), {edge.source, edge.target}
    here = _successor(workflow, edge.target)
    if meant in FORWARD:
        return "" if here in passed else here
    if meant is None or edge.source not in workflow.nodes_by_id:
        return ""
    is_rework = meant is Meaning.REWORK
    back = ((e.target, e.source) for e in workflow.edges if MEANINGS.get(e.when) in FORWARD)
    within = spread([edge.source], back) if is_rework else workflow.nodes_by_id
    while here in workflow.nodes_by_id and here in within and here not in passed:
        if _may_take(workflow, here, meant):
            return here
        passed.add(here)
        here = onward.target if (onward := workflow.edge_for(here)) else ""
    return last_writer(workflow, edge.source, without=edge.target) if is_rework else ""


def _may_take(workflow: Workflow, node_id: str, meant: Meaning) -> bool:
    is_allowed = workflow.node(node_id).runtime_kind in DESTINATIONS[meant]
    return is_allowed and not is_branch(workflow, node_id)


def _translate_verdicts(source: Source, node_id: str, verdicts: tuple[str, ...]) -> None:
    """Give a gate's branches and edges the words that its new kind uses for the same things."""
    words = {MEANINGS[verdict]: verdict for verdict in verdicts}
    workflow = sketch_of(source)
    for index, edge in enumerate(workflow.edges):
        if edge.source == node_id and edge.when and MEANINGS.get(edge.when) in words:
            set_edge_field(source, index, "when", words[MEANINGS[edge.when]])
    meant = {MEANINGS.get(verdict) for verdict in find_node(workflow, node_id).branches}
    kept = [verdict for verdict in verdicts if MEANINGS[verdict] in meant]
    set_node_field(source, node_id, "branches", [*(kept or verdicts)])


def _require_free(source: Source, node_id: str) -> None:
    if not node_id.strip():
        raise CannotEdit("A node needs an id.")
    if node_id in node_ids(source):
        raise CannotEdit(f"Another node already has the id {quoted(node_id)}.")


def require_below_limit(source: Source, name: str) -> None:
    if source.count((name,)) >= (limit := ROOT_FIELDS[name].limit):
        raise CannotEdit(f"A workflow can have at most {limit} {name}.")
