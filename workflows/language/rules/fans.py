"""Checks the parts that start child runs: the one fan, and the one composed stage."""

from itertools import accumulate

from projects.base.yaml.problems import Position, Report, quoted
from workflows.language.model import Node, Workflow


def check_fans(workflow: Workflow, report: Report) -> None:
    fan_outs = _at_most_one(workflow, "fan_out", report)
    fan_ins = _at_most_one(workflow, "fan_in", report)
    _at_most_one(workflow, "coordinator_composed", report)
    if len(fan_outs) == len(fan_ins) == 1:
        _Fan(workflow, fan_outs[0], fan_ins[0], report).check()
    elif not (fan_outs and fan_ins):
        for node in [*fan_outs, *fan_ins]:
            missing = "fan_in" if fan_outs else "fan_out"
            message = f"The {node.type} {quoted(node.id)} has no {missing}."
            remedy = "Lead a fan_out to two or more prompt nodes, and each of them to a fan_in."
            report.error(node.origin.position, "invalid_fan", message, remedy, node.id)


def _at_most_one(workflow: Workflow, node_type: str, report: Report) -> list[Node]:
    nodes = [node for node in workflow.nodes if node.type == node_type]
    for node in nodes[1:]:
        message = f"A workflow can have one {node_type}, and {quoted(nodes[0].id)} is already one."
        remedy = "Combine the two, or run these steps in sequence."
        report.error(node.origin.position, "too_many", message, remedy, node.id)
    return nodes


class _Fan:
    def __init__(self, workflow: Workflow, fan_out: Node, fan_in: Node, report: Report) -> None:
        self.workflow = workflow
        self.fan_out = fan_out
        self.fan_in = fan_in
        self.report = report
        self.branch_ids = dict.fromkeys(edge.target for edge in workflow.edges_from(fan_out.id))
        # A branch of another type is reported as an invalid transition.
        self.branches = [
            node for node in workflow.nodes if node.id in self.branch_ids and node.type == "prompt"
        ]

    def check(self) -> None:
        fan_out, fan_in = self.fan_out, self.fan_in
        if len(self.branch_ids) == 1:
            message = f"The fan_out {quoted(fan_out.id)} has only one branch."
            self.error(fan_out.origin.position, fan_out, message, "Add another, or drop the fan.")
        if fan_in.target != fan_out.id and fan_in.target in self.workflow.nodes_by_id:
            message = f"{quoted(fan_in.target)} is not the fan_out that this node joins."
            self.error(fan_in.origin.of("target"), fan_in, message, f"Use {quoted(fan_out.id)}.")
        for edge in self.workflow.edges_to(fan_in.id):
            if edge.source not in self.branch_ids and edge.source in self.workflow.nodes_by_id:
                message = f"{quoted(edge.source)} leads to the fan_in but is not a branch."
                remedy = "A branch is one prompt node between the fan_out and the fan_in."
                self.error(edge.origin.position, fan_in, message, remedy)
        for branch in self.branches:
            self.check_branch(branch)
        self.check_outputs()

    def check_branch(self, branch: Node) -> None:
        name, instead = quoted(branch.id), f"Go to {quoted(self.fan_out.id)} or to a step outside."
        if branch.id == self.workflow.start:
            message = f"A run cannot start inside the fan, at {name}."
            self.error(self.workflow.origin.of("start"), branch, message, instead)
        for edge in self.workflow.edges_to(branch.id):
            if edge.source != self.fan_out.id:
                message = f"Only the fan_out can lead to the branch {name}."
                remedy = "Lead this edge to a step before or after the fan."
                self.error(edge.origin.of("to"), branch, message, remedy)
        for edge in self.workflow.edges_from(branch.id):
            if edge.target != self.fan_in.id and edge.target in self.workflow.nodes_by_id:
                message = f"The branch {name} must lead straight to the fan_in."
                remedy = f"Lead it to {quoted(self.fan_in.id)}, and put further steps after that."
                self.error(edge.origin.of("to"), branch, message, remedy)

    def check_outputs(self) -> None:
        # Letter case is ignored because the checkout may be on a file system that ignores it.
        paths = [(path, b) for b in self.branches for path in b.declared_output_paths]
        writers = {path.casefold(): branch for path, branch in reversed(paths)}
        for path, branch in paths:
            for part in accumulate(path.casefold().split("/"), "{}/{}".format):
                if (other := writers.get(part, branch)) is not branch:
                    names = f"{quoted(other.id)} and {quoted(branch.id)}"
                    message = f"The branches {names} both write {quoted(part)}."
                    at = branch.origin.of("declared_output_paths")
                    remedy = "Give each branch files of its own."
                    self.report.error(at, "overlapping_outputs", message, remedy, branch.id)

    def error(self, at: Position, node: Node, message: str, remedy: str) -> None:
        self.report.error(at, "invalid_fan", message, remedy, node.id)
