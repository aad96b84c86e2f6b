"""Walks a valid workflow along verdicts that a person chooses. Nothing is run."""

from dataclasses import dataclass, field

from workflows.language import Edge, Node, Workflow


@dataclass(frozen=True)
class Visit:
    node: Node
    verdict: str = ""
    is_branch: bool = False
    is_repeated: bool = False


@dataclass
class DryRun:
    visits: list[Visit] = field(default_factory=list)
    taken: set[Edge] = field(default_factory=set)
    choices: list[tuple[str, Node]] = field(default_factory=list)
    """Each verdict of the gate that it waits at, with where that leads. Empty at an end."""

    @property
    def verdicts(self) -> list[str]:
        return [visit.verdict for visit in self.visits if visit.verdict]


def dry_run(workflow: Workflow, verdicts: list[str]) -> DryRun:
    """It stops at an end, or at the first gate that the verdicts have no answer for."""
    run, waiting = DryRun(), iter(verdicts)
    node = workflow.node(workflow.start)
    # The loader refuses a loop with no way out, so the verdicts run out before this could spin.
    while edges := workflow.edges_from(node.id):
        edge = edges[0]
        # An action with no edge for its error has only one way on.
        if workflow.verdicts(node.id) and (node.type != "action" or len(edges) > 1):
            ways = {each.when or node.possible_verdicts[0]: each for each in edges}
            if (verdict := next(waiting, "")) not in ways:
                run.choices = [(word, workflow.node(way.target)) for word, way in ways.items()]
                break
            edge = ways[verdict]
            run.visits.append(Visit(node, verdict))
        else:
            run.visits.append(Visit(node))
        if node.type == "fan_out":
            for branch in edges:
                [edge] = workflow.edges_from(branch.target)
                step = workflow.node(branch.target)
                run.visits.append(Visit(step, is_branch=True, is_repeated=bool(node.for_each)))
                run.taken |= {branch, edge}
        run.taken.add(edge)
        node = workflow.node(edge.target)
    run.visits.append(Visit(node))
    return run
