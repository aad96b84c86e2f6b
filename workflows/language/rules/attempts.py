"""Attempts are child runs, told apart by their checks and diffs. Not every node allows for that."""

from projects.base.yaml.problems import Report, quoted
from workflows.language.model import Node, Workflow


def check_attempts(workflow: Workflow, report: Report) -> None:
    for node in workflow.nodes:
        if node.attempts > 1 and node.type and (obstacle := _obstacle(workflow, node)):
            message = f"Node {quoted(node.id)} cannot have several attempts: {obstacle}."
            remedy = "Move 'attempts' to a prompt node that makes the change, or remove it."
            report.error(node.origin.of("attempts"), "invalid_attempts", message, remedy, node.id)


def _obstacle(workflow: Workflow, node: Node) -> str:
    if node.type != "prompt":
        return f"it is a {node.type}"
    if workflow.fan_out_of(node.id):
        return "it is a branch of a fan, and a child run starts none of its own"
    if node.variant:
        return f"the checks cannot judge what the {node.variant} variant finds"
    if node.writes == ():
        return "it may change no file, so there would be nothing to compare"
    return ""
