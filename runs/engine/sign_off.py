"""Tells a person's go-ahead for work still to come from their review of a tree."""

from workflows.language import Node, Workflow

_WORK = ("prompt", "coordinator_composed", "fan_out")
_DELIVERY = ("merge", "open_pull_request")


def is_sign_off(workflow: Workflow, node: Node) -> bool:
    """A gate with a question, whose approval leads to more work before anything is delivered."""
    if not (node.question and node.runtime_kind == "human-review"):
        return False
    ahead: Node | None = node
    for _ in workflow.nodes:
        ahead = ahead and workflow.follow(ahead.id, "approved")
        if ahead and ahead.type in (*_WORK, *_DELIVERY):
            return ahead.type in _WORK
    return False
