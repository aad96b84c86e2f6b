"""What the Coordinator needs to know about a workflow's graph."""

from typing import NamedTuple

from workflows.language import Meaning, Node, Workflow, meaning


class Weight(NamedTuple):
    """What a workflow costs beyond the checks and the safety check, which landing adds to any."""

    agent_steps: int
    reviews: int


def weight_of(workflow: Workflow) -> Weight:
    nodes = workflow.nodes
    return Weight(
        sum(
            node.type in ("prompt", "coordinator_composed", "review_pull_request") for node in nodes
        ),
        sum(node.type == "peer_review" or node.gate_kind == "rubberduck" for node in nodes),
    )


def builds_and_tests(workflow: Workflow) -> bool:
    return any(node.type == "build_test" for node in workflow.nodes)


def starts_children(workflow: Workflow) -> bool:
    return any(node.type in ("fan_out", "coordinator_composed") for node in workflow.nodes)


def producer_of(workflow: Workflow) -> Node | None:
    """Where a plan is carried out: the prompt node that the last gate sends rework to.

    With no such gate, it is the first prompt node. A workflow that starts children of its own
    keeps its graph, and has no producer. A typed result is one agent's, so it is never divided.
    """
    if starts_children(workflow):
        return None
    path = workflow.success_path()
    prompts = [node for node in path if node.type == "prompt" and not node.has_typed_result]
    for gate in reversed(path):
        for edge in workflow.edges_from(gate.id):
            if meaning(edge.when) is Meaning.REWORK and workflow.node(edge.target) in prompts:
                return workflow.node(edge.target)
    return next(iter(prompts), None)
