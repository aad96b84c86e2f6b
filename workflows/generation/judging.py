"""Deciding whether a model's draft will do."""

from dataclasses import dataclass, field

from workflows.generation.fans import branches_of, settle_fan
from workflows.generation.outputs import requested_branches
from workflows.language import Loaded, Meaning, Workflow, dump, load, meaning
from workflows.language.calls import Find, expand, link
from workflows.library.rewriting import with_gate_kinds, with_overwrite


@dataclass(frozen=True)
class Judgement:
    text: str
    """The draft as written, unless its fan had to be made, unmade or let overwrite."""
    problems: list[str] = field(default_factory=list)


def judge(
    text: str,
    request: str,
    *,
    content_only: bool,
    base: Workflow | None,
    find: Find = lambda workflow_id: None,
) -> Judgement:
    """What the person had already built in ``base`` is not held to the rules for generation."""
    loaded = load(text := with_gate_kinds(text))
    # Branches that share a file are no reason to ask again: they can take turns.
    fatal = [str(error) for error in loaded.errors if error.code != "overlapping_outputs"]
    if fatal or (drafted := loaded.sketch) is None:
        return Judgement(text, fatal)

    workflow = drafted
    problems: list[str] = []
    is_own_fan = base and branches_of(base) and branches_of(base) == branches_of(drafted)
    if not is_own_fan:
        workflow, problems = settle_fan(drafted, requested_branches(request))
    linked = link(Loaded(workflow, ()), find)
    problems += map(str, linked.errors)
    if linked.workflow and not content_only and not (base and missing_gates(expand(base))):
        problems += missing_gates(expand(linked.workflow))
    if problems:
        return Judgement(text, problems)
    text = text if workflow == drafted else dump(workflow)
    text = text if is_own_fan else with_overwrite(text)
    return Judgement(text, [str(error) for error in load(text).errors])


def missing_gates(workflow: Workflow) -> list[str]:
    """The way to success has one Build & Test and one human review, which follows a safety gate."""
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
    gates = [kind for kind in kinds if kind in ("rai", "human-review")]
    if gates[:1] != ["rai"]:
        problems.append("A rai check must come before the human review.")
    return problems
