"""What the palette offers: each node type that people may write, and each kind of gate."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from projects.base.yaml import Data
from workflows.language import Node
from workflows.language.grammar import GATE_KINDS, NODE_TYPES, RUNTIME_KINDS, NodeType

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
}
STARTING_FIELDS: dict[str, dict[str, Data]] = {
    "action": {"tool": "list_files"},
    "condition": {"key": "task", "operator": "contains", "value": "urgent"},
    "coordinator_composed": {
        "prompt": "Split the remaining work into subtasks and carry them out."
    },
}


@dataclass(frozen=True)
class Preset:
    key: str
    type: str
    label: str
    group: str
    summary: str
    fields: dict[str, Data] = field(default_factory=dict)

    @property
    def node(self) -> Node:
        return Node(self.key, self.type, gate_kind=str(self.fields.get("gate_kind", "")))

    def for_role(self, role_id: str, title: str) -> "Preset":
        return replace(self, label=title, fields={**self.fields, "role": role_id})


def _presets(node_type: NodeType) -> Iterator[Preset]:
    name = node_type.name
    for key in GATE_KINDS if name == "check" else [name]:
        fields = STARTING_FIELDS.get(name, {})
        if name == "check":
            fields = {"gate_kind": key, "branches": [*RUNTIME_KINDS[key].verdicts]}
        label, summary = GATE_LABELS.get(key, node_type.label), SUMMARIES.get(key, node_type.help)
        yield Preset(key, name, label, node_type.group, summary, fields)


PRESETS = {
    preset.key: preset
    for node_type in NODE_TYPES.values()
    if node_type.authorable
    for preset in _presets(node_type)
}
