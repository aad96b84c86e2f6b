"""What the palette offers: each node type that people may write, and each kind of gate."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from projects.base.yaml import Data
from workflows.language import Edge, Node
from workflows.language.grammar import FLOW, GATE_KINDS, NODE_TYPES, RUNTIME_KINDS, NodeType

GATE_LABELS = {"human-review": "Human review", "rai": "Safety check", "rubberduck": "Rubber duck"}
# One line of the palette. A type that has none here shows the grammar's longer sentence.
SUMMARIES = {
    "action": "Calls one tool, with no model",
    "build_test": "Runs the project's checks",
    "condition": "Goes on by yes or no",
    "coordinator_composed": "Plans subtasks at run time",
    "fan_in": "Waits for every branch",
    "fan_out": "Runs branches side by side",
    "human-review": "A person decides",
    "open_pull_request": "On the connected repository",
    "peer_review": "An agent judges the work",
    "prompt": "An agent works on the files",
    "rai": "Looks for harm and secrets",
    "review_pull_request": "Posts a review on the forge",
    "rubberduck": "Asks what was missed",
    "terminal": "Ends the run",
    "workflow": "Takes another workflow's steps",
}
ITEMS = ("security", "performance")
STARTING_FIELDS: dict[str, dict[str, Data]] = {
    "action": {"tool": "list_files"},
    "condition": {"key": "task", "operator": "contains", "value": "urgent"},
    "coordinator_composed": {
        "prompt": "Split the remaining work into subtasks and carry them out."
    },
    "workflow": {"workflow": "default"},
}


@dataclass(frozen=True)
class Preset:
    key: str
    type: str
    label: str
    group: str = ""
    summary: str = ""
    fields: dict[str, Data] = field(default_factory=dict)
    followers: tuple["Preset", ...] = ()
    edges: tuple[Edge, ...] = ()
    """Between it and its followers, by their keys."""
    wanted_id: str = ""
    """Only a pasted step has one. Any other takes its id from its label."""

    @property
    def node(self) -> Node:
        gate_kind = str(self.fields.get("gate_kind", ""))
        items = ITEMS if "for_each" in self.fields else ()
        return Node(self.key, self.type, gate_kind=gate_kind, for_each=items)

    def for_role(self, role_id: str, title: str) -> "Preset":
        return replace(self, label=title, fields={**self.fields, "role": role_id})


def as_branch(name: str) -> dict[str, Data]:
    """Only declared files come back from a branch, and the next run must replace them."""
    return {"declared_output_paths": [f"reports/{name}.md"], "overwrite": True}


def _fan(fan_out: Preset, *branches: Preset) -> Preset:
    join = Preset("join", "fan_in", NODE_TYPES["fan_in"].label, fields={"target": fan_out.key})
    links = ((Edge(fan_out.key, each.key), Edge(each.key, join.key)) for each in branches)
    return replace(fan_out, followers=(*branches, join), edges=sum(links, ()))


def _fans(fan_out: Preset) -> Iterator[Preset]:
    first = Preset("first", "prompt", "First branch", fields=as_branch("first-branch"))
    second = Preset("second", "prompt", "Second branch", fields=as_branch("second-branch"))
    yield _fan(fan_out, first, second)
    fields = {"prompt": "Write a short report on {{ item }}.", **as_branch("{{ item }}")}
    summary = "Repeats a step for a list"
    for_each = Preset("for_each", "fan_out", "For each", FLOW, summary, {"for_each": [*ITEMS]})
    yield _fan(for_each, Preset("branch", "prompt", "Each item", fields=fields))


def _presets(node_type: NodeType) -> Iterator[Preset]:
    name = node_type.name
    for key in GATE_KINDS if name == "check" else [name]:
        fields = STARTING_FIELDS.get(name, {})
        if name == "check":
            fields = {"gate_kind": key, "branches": [*RUNTIME_KINDS[key].verdicts]}
        label, summary = GATE_LABELS.get(key, node_type.label), SUMMARIES.get(key, node_type.help)
        preset = Preset(key, name, label, node_type.group, summary, fields)
        yield from _fans(preset) if name == "fan_out" else [preset]


PRESETS = {
    preset.key: preset
    for node_type in NODE_TYPES.values()
    if node_type.authorable
    for preset in _presets(node_type)
}
