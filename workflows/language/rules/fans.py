"""Checks the parts that start child runs: the one fan, and the one composed stage."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import TypeVar

from projects.base.yaml.problems import Position, Report, quoted
from workflows.language.context.references import references
from workflows.language.context_grammar import DATE, ITEM
from workflows.language.fan_grammar import DEFAULT_MAX_ITEMS
from workflows.language.model import Node, Schedule, Workflow

Writer = TypeVar("Writer")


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


def overlaps(paths: Sequence[tuple[str, Writer]]) -> Iterator[tuple[str, Writer, Writer]]:
    """Each file or folder that two would write, with the other writer and the one that names it."""
    # Letter case is ignored because the checkout may be on a file system that ignores it.
    writers = {path.casefold(): writer for path, writer in reversed(paths)}
    for path, writer in paths:
        for part in accumulate(path.casefold().split("/"), "{}/{}".format):
            if (other := writers.get(part, writer)) is not writer:
                yield part, other, writer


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
        self.check_size()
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
            self.check_next_run(branch)
        if fan_in.min_successes != 1:  # Of branches that race, only one comes back.
            self.check_outputs()

    def check_size(self) -> None:
        fan_out, count = self.fan_out, len(self.branch_ids)
        name, items = quoted(fan_out.id), fan_out.for_each
        if count == 1 and not items:
            message = f"The fan_out {name} has only one branch."
            remedy = "Add another, repeat this one with 'for_each', or drop the fan."
            self.error(fan_out.origin.position, fan_out, message, remedy)
        elif count > 1 and items:
            message = f"The fan_out {name} has 'for_each', and {count} branches."
            remedy = "Keep one branch, which runs for each item."
            self.error(fan_out.origin.of("for_each"), fan_out, message, remedy)
        if items:
            most = fan_out.max_items or DEFAULT_MAX_ITEMS
            count = most if self.has_unknown_items else len(items)
            if count > most:
                message = f"'for_each' has {count} items, and the fan takes {most}."
                self.error(fan_out.origin.of("for_each"), fan_out, message, "Raise 'max_items'.")
        elif fan_out.max_items:
            message = f"The fan_out {name} has no 'for_each', so 'max_items' has no effect."
            at = fan_out.origin.of("max_items")
            self.report.warn(at, "unused_field", message, "Remove it.", fan_out.id)
        if (self.fan_in.min_successes or 0) > count:
            message = f"The join waits for more successes than the {count} that there can be."
            at = self.fan_in.origin.of("min_successes")
            self.error(at, self.fan_in, message, f"Use a number up to {count}.")

    @property
    def has_unknown_items(self) -> bool:
        return any(any(references(item)) for item in self.fan_out.for_each)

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
        paths = [(path, b) for b in self.branches for path in b.declared_output_paths]
        for part, other, branch in overlaps(paths):
            names = f"{quoted(other.id)} and {quoted(branch.id)}"
            message = f"The branches {names} both write {quoted(part)}."
            self.overlap(branch, message, "Give each branch files of its own.")
        for path, branch in paths if self.fan_out.for_each else ():
            if ITEM not in _keys_in(path):
                message = f"Every item would write {quoted(path)}."
                self.overlap(branch, message, "Put {{ item }} in the path.")

    def overlap(self, branch: Node, message: str, remedy: str) -> None:
        at = branch.origin.of("declared_output_paths")
        self.report.error(at, "overlapping_outputs", message, remedy, branch.id)

    def check_next_run(self, branch: Node) -> None:
        """Once a run has landed its files, the next one finds them in its way."""
        fixed = [path for path in branch.declared_output_paths if not self.is_new_each_run(path)]
        if fixed and self.workflow.land and not branch.overwrite:
            message = f"Once {quoted(fixed[0])} has landed, the next run will fail on it."
            remedy = "Add 'overwrite: true', or put {{ run_id }} in the path."
            at = branch.origin.of("declared_output_paths")
            self.report.warn(at, "fan_runs_once", message, remedy, branch.id)

    def is_new_each_run(self, path: str) -> bool:
        """A person gives each run its own inputs. A trigger or a step may give the same again."""
        keys, triggers = _keys_in(path), self.workflow.triggers
        if ITEM in keys:
            keys = keys.union(*map(_keys_in, self.fan_out.for_each))
        if not triggers:
            return bool(keys & {"run_id", *(each.key for each in self.workflow.inputs)})
        return "run_id" in keys or (DATE in keys and all(map(_is_at_most_daily, triggers)))

    def error(self, at: Position, node: Node, message: str, remedy: str) -> None:
        self.report.error(at, "invalid_fan", message, remedy, node.id)


def _keys_in(path: str) -> set[str]:
    return {found["key"] for found in references(path)}


def _is_at_most_daily(trigger: object) -> bool:
    if not isinstance(trigger, Schedule):
        return False
    return all(part.isdigit() for part in trigger.cron.split()[:2])  # The minute and the hour.
