"""A workflow as immutable values. Two workflows that mean the same compare equal."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

from projects.base.yaml.problems import Origin
from workflows.language.grammar import LANE_LABELS, NODE_TYPES, RUNTIME_KINDS
from workflows.language.options import AgentOptions
from workflows.language.verdicts import MEANINGS, Meaning


@dataclass(frozen=True)
class Written:
    """A part of a workflow that knows where it stands in its file."""

    origin: Origin = field(default_factory=Origin, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Input(Written):
    key: str
    label: str = ""
    type: str = "text"
    options: tuple[str, ...] = ()
    required: bool = False
    default: str = ""
    """As it was written; ``values.typed`` converts it."""
    description: str = ""


@dataclass(frozen=True)
class Output(Written):
    key: str
    type: str = "text"
    options: tuple[str, ...] = ()
    optional: bool = False
    description: str = ""


@dataclass(frozen=True)
class Node(Written, AgentOptions):
    id: str
    type: str
    label: str = ""
    role: str = ""
    kind: str = ""
    gate_kind: str = ""
    agent: str = ""
    prompt: str = ""
    charter: str = ""
    target: str = ""
    branches: tuple[str, ...] = ()
    title: str = ""
    body: str = ""
    base: str = ""
    head: str = ""
    draft: bool = False
    independent: bool = False
    declared_output_paths: tuple[str, ...] = ()
    outcome: str = ""
    variant: str = ""
    brainstorm: bool = False
    outputs: tuple[Output, ...] = ()
    tool: str = ""
    params: Mapping[str, Any] | None = field(default=None, hash=False)
    save_as: str = ""
    key: str = ""
    operator: str = ""
    value: str = ""
    writes: tuple[str, ...] | None = None
    """None puts no bounds on the step, while an empty tuple lets it change nothing."""
    attempts: int = 1
    checks: str = ""
    question: str = ""
    overwrite: bool = False
    for_each: tuple[str, ...] = ()
    max_items: int | None = None
    max_parallel: int | None = None
    min_successes: int | None = None
    workflow: str = ""
    inputs: Mapping[str, Any] | None = field(default=None, hash=False)
    timeout: str = ""
    retries: int = 0

    def __post_init__(self) -> None:
        if not self.label:
            object.__setattr__(self, "label", self.id)

    @property
    def runtime_kind(self) -> str:
        """What the engine does here. Empty only for a node that failed to load."""
        if self.type == "check":
            return self.gate_kind
        return NODE_TYPES[self.type].runtime_kinds[0] if self.type else ""

    @property
    def has_typed_result(self) -> bool:
        return bool(self.variant or self.outputs)

    @property
    def role_id(self) -> str:
        """The role that this node asks for; a lane label asks for none."""
        return "" if self.role.lower() in LANE_LABELS else self.role

    @property
    def possible_verdicts(self) -> tuple[str, ...]:
        """Every verdict that this kind of node can give, whether or not an edge takes it."""
        return NODE_TYPES[self.type].verdicts or RUNTIME_KINDS[self.runtime_kind].verdicts


@dataclass(frozen=True)
class Edge(Written):
    source: str
    target: str
    when: str = ""


@dataclass(frozen=True)
class Stage(Written):
    id: str
    label: str
    order: int = 0


@dataclass(frozen=True)
class Limits(Written):
    code_strikes: int = 3
    fixer_rounds: int = 2
    review_rounds: int = 3


@dataclass(frozen=True)
class Schedule(Written):
    """Either ``cron``, or an ``interval`` with its day and time."""

    type: ClassVar[str] = "schedule"

    interval: str = ""
    time_of_day: str = ""
    day_of_week: str = ""
    day_of_month: int | str = ""
    """A number from 1 to 28, or "last"."""
    cron: str = ""
    timezone: str = "UTC"
    overlap: str = "skip"


@dataclass(frozen=True)
class Predicate:
    """A test of an event's payload, or an ``or`` or ``not`` of its ``operands``."""

    name: str
    value: str = ""
    match_mode: str = ""
    operands: tuple["Predicate", ...] = ()


@dataclass(frozen=True)
class EventTrigger(Written):
    type: ClassVar[str] = "event"

    event_name: str
    conditions: tuple[Predicate, ...] = ()
    overlap: str = "queue"


Trigger = Schedule | EventTrigger


@dataclass(frozen=True)
class Workflow(Written, AgentOptions):
    id: str
    name: str
    description: str = ""
    version: str = ""
    start: str = ""
    nodes: tuple[Node, ...] = ()
    edges: tuple[Edge, ...] = ()
    stages: tuple[Stage, ...] = ()
    triggers: tuple[Trigger, ...] = ()
    land: bool = True
    active: bool = True
    template: bool = False
    from_template: str = ""
    base_branch: str = ""
    credential: str = ""
    inputs: tuple[Input, ...] = ()
    limits: Limits = Limits()
    called: Mapping[str, "Workflow"] = field(default_factory=dict, compare=False)
    """Once it is linked: each called workflow, by the id of the node that calls it."""

    def node(self, node_id: str) -> Node:
        return self.nodes_by_id[node_id]

    def edges_from(self, node_id: str) -> tuple[Edge, ...]:
        return self._edges_by_source.get(node_id, ())

    def edges_to(self, node_id: str) -> tuple[Edge, ...]:
        return tuple(edge for edge in self.edges if edge.target == node_id)

    def verdicts(self, node_id: str) -> tuple[str, ...]:
        """The verdicts that edges take from this node; none for a plain turn."""
        return tuple(edge.when for edge in self.edges_from(node_id) if edge.when)

    def follow(self, node_id: str, verdict: str = "") -> Node | None:
        """Where a verdict leads: its own edge, one of the same meaning, or the plain edge."""
        edge = self.edge_for(node_id, verdict)
        return self.node(edge.target) if edge else None

    def edge_for(self, node_id: str, verdict: str = "") -> Edge | None:
        """The edge that ``follow`` takes."""
        edges = self.edges_from(node_id)
        candidates = [edge for edge in edges if edge.when == verdict]
        if (meant := MEANINGS.get(verdict)) in (Meaning.PASS, Meaning.OTHERWISE, Meaning.REWORK):
            alike = [edge for edge in edges if MEANINGS.get(edge.when) is meant]
            candidates += sorted(alike, key=lambda edge: not edge.when)
        return next(iter(candidates), None)

    def branches_of(self, fan_out: Node) -> list[Node]:
        """In the order in which the nodes are written."""
        targets = {edge.target for edge in self.edges_from(fan_out.id)}
        return [node for node in self.nodes if node.id in targets]

    def fan_out_of(self, node_id: str) -> Node | None:
        """The fan_out that leads to this node, if it is a branch."""
        sources = (self.nodes_by_id.get(edge.source) for edge in self.edges_to(node_id))
        return next((node for node in sources if node and node.type == "fan_out"), None)

    def fan_in_of(self, fan_out: Node) -> Node:
        return self.node(self.edges_from(self.edges_from(fan_out.id)[0].target)[0].target)

    def repeats(self, node_id: str) -> bool:
        """Whether the node is the branch of a ``for_each``."""
        fan_out = self.fan_out_of(node_id)
        return bool(fan_out and fan_out.for_each)

    def calls_around(self, node_id: str) -> list[Node]:
        """The ``workflow`` nodes that brought this one in, outermost first."""
        return [self.node(call) for call in sorted(self.called) if node_id.startswith(f"{call}/")]

    def success_path(self) -> list[Node]:
        """The nodes that a run visits if every gate passes, by the first branch of a fan."""
        path = [self.node(self.start)]
        while (node := self.follow(path[-1].id, "approved")) and node not in path:
            path.append(node)
        return path

    @cached_property
    def _edges_by_source(self) -> dict[str, tuple[Edge, ...]]:
        found: dict[str, tuple[Edge, ...]] = {}
        for edge in self.edges:
            found[edge.source] = (*found.get(edge.source, ()), edge)
        return found

    @cached_property
    def nodes_by_id(self) -> dict[str, Node]:
        return {node.id: node for node in self.nodes}
