"""What the palette offers: each node type that people may write, and each kind of gate."""

from dataclasses import dataclass, field, replace

from workflows.editor.text.spelling import Data
from workflows.language import Node
from workflows.language.grammar import GATE_KINDS, NODE_TYPES, RUNTIME_KINDS, NodeType

GATES = {
    "human-review": ("Human review", "A person approves, sends back or declines."),
    "rai": ("Safety check", "Reads the change for harm and leaked secrets."),
    "rubberduck": ("Rubber duck", "A second look that asks what was missed."),
}
STARTING_FIELDS: dict[str, dict[str, Data]] = {
    "coordinator_composed": {"prompt": "Split the remaining work into subtasks and carry them out."}
}


@dataclass(frozen=True)
class Preset:
    key: str
    type: str
    label: str
    group: str
    help: str
    fields: dict[str, Data] = field(default_factory=dict)

    @property
    def node(self) -> Node:
        return Node(self.key, self.type, gate_kind=str(self.fields.get("gate_kind", "")))

    def for_role(self, role_id: str, title: str) -> "Preset":
        return replace(self, key=role_id, label=title, fields={**self.fields, "role": role_id})


def _presets(node_type: NodeType) -> list[Preset]:
    name, group = node_type.name, node_type.group
    if name != "check":
        fields = STARTING_FIELDS.get(name, {})
        return [Preset(name, name, node_type.label, group, node_type.help, fields)]
    return [
        Preset(
            kind,
            name,
            GATES[kind][0],
            group,
            GATES[kind][1],
            {"gate_kind": kind, "branches": [*RUNTIME_KINDS[kind].verdicts]},
        )
        for kind in GATE_KINDS
    ]


PRESETS = {
    preset.key: preset
    for node_type in NODE_TYPES.values()
    if node_type.authorable
    for preset in _presets(node_type)
}
