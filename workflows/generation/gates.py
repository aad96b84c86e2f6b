"""The gates that a generated workflow for software must draw."""

from workflows.language import Meaning, Workflow, meaning


def missing_gates(workflow: Workflow) -> list[str]:
    """The way to success has one Build & Test and one human review, after a safety gate."""
    path = workflow.success_path()
    for node in path:
        edges = workflow.edges_from(node.id)
        onward = {edge.target for edge in edges if meaning(edge.when) is Meaning.PASS}
        if len(onward) > 1 and node.type != "fan_out":
            return [f"The passing verdicts of {node.id} must all lead to the same step."]

    kinds = [node.gate_kind or node.type for node in path]
    problems = [
        f"The way to success must pass exactly one {name}, and it passes {kinds.count(kind)}."
        for kind, name in (("build_test", "build_test"), ("human-review", "human-review check"))
        if kinds.count(kind) != 1
    ]
    gates = [kind for kind in kinds if kind in ("rai", "build_test", "human-review")]
    if gates[:1] != ["rai"]:
        problems.append("A rai check must come before the build_test and the human review.")
    return problems
