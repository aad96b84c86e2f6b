"""Which nodes have a model read the work."""

from workflows.language import Node, Workflow

MODEL_GATES = ("peer-review", "rai", "rubberduck")
"""The kinds of step whose verdict is a model's."""


def is_model_gate(node: Node) -> bool:
    """In the grammar, Build & Test has the runtime kind of a peer review."""
    return node.runtime_kind in MODEL_GATES and node.type != "build_test"


def is_reviewer(node: Node) -> bool:
    """A model's gate, or a prompt in the review lane."""
    return is_model_gate(node) or (node.type == "prompt" and node.role.casefold() == "review")


def begins_review(workflow: Workflow, node: Node) -> bool:
    """A reviewer, or a fan of nothing but reviewers."""
    if node.type != "fan_out":
        return is_reviewer(node)
    return all(map(is_reviewer, workflow.branches_of(node)))
