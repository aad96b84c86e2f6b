"""When a generated workflow may run branches at once.

Only content work with exact, disjoint outputs may. A fan that is not proven so becomes a
sequence, and one whose branches need each other goes back to the model.
"""

from dataclasses import replace
from itertools import count, pairwise, permutations
from pathlib import PurePosixPath

import re2

from workflows.generation.outputs import (
    are_disjoint,
    contracts,
    is_content,
    normalise,
    paths_named,
    plain,
)
from workflows.language import Edge, Meaning, Node, Workflow, meaning
from workflows.language.context.references import REFERENCE

_STEP = r"(branch|task|step|node|agent|researcher)"
_WORK = r"(finding|result|output|report)s?"
_SIBLINGS_WORK = re2.compile(
    rf"\b(other|sibling|previous|first|second) {_STEP}(e?s)?('s|')? {_WORK}"
    rf"|\b{_WORK} (of|from) the (other {_STEP}|sibling)"
)
_PROHIBITION = re2.compile(
    r"(\bnot|\bnever|\bwithout|n't) (use|using|read|rely|depend|wait|touch|edit|modify|change)"
    r"(ing)?\b([^.,;:]|\.\S)*"
)


def branches_of(workflow: Workflow) -> list[Node]:
    return [node for node in workflow.nodes if workflow.fan_out_of(node.id)]


def settle_fan(workflow: Workflow, requested: list[frozenset[str]]) -> tuple[Workflow, list[str]]:
    """The workflow as it may run, and what the model must correct first."""
    if repeated := [each for each in branches_of(workflow) if workflow.repeats(each.id)]:
        return workflow, _unfit_outputs(repeated[0])
    if requested and not branches_of(workflow):
        workflow = promote(workflow, requested) or workflow
    branches = [_with_sample_values(each) for each in branches_of(workflow)]
    if problems := dependencies(branches):
        return workflow, problems
    if requested and not (are_proven(branches) and set(requested) <= set(map(_outputs, branches))):
        wanted = "; ".join(", ".join(sorted(paths)) for paths in requested)
        strays = "".join(
            f" The prompt of {branch.id} also names {', '.join(sorted(paths))}."
            for branch in branches
            if (paths := paths_named(branch.prompt) - _outputs(branch))
        )
        return workflow, [
            f"The request asks for a fan with one branch for each of: {wanted}. Each branch needs "
            'independent: true, those declared_output_paths, and "Write only PATH" in its prompt, '
            f"which may name no other file.{strays}"
        ]
    if any(node.min_successes for node in workflow.nodes):  # A sequence would run them all.
        return workflow, [each for branch in branches for each in _unfit_outputs(branch)]
    return (demote(workflow) if branches and not are_proven(branches) else workflow), []


def _unfit_outputs(branch: Node) -> list[str]:
    """For a fan that cannot become a sequence, and so goes back to the model."""
    paths = _with_sample_values(branch).declared_output_paths
    if all(map(is_content, paths)) and (paths or branch.writes == ()):
        return []
    return [
        f"The branch {branch.id} may write only documents or tables, as in "
        "notes/{{ item }}.md, and must declare them. If it only reports, give it writes: []. "
        "For work on code, use one prompt node that takes the whole list."
    ]


def _with_sample_values(branch: Node) -> Node:
    """A reference reads as one part of a name, in a path and where the prompt names that."""

    def filled(text: str) -> str:
        return REFERENCE.sub(lambda found: f"sample-{found['key']}", text)

    paths = tuple(map(filled, branch.declared_output_paths))
    return replace(branch, prompt=filled(branch.prompt), declared_output_paths=paths)


def are_proven(branches: list[Node]) -> bool:
    paths = [path for branch in branches for path in branch.declared_output_paths]
    return (
        len(branches) >= 2
        and all(map(is_content, paths))
        and are_disjoint(paths)
        and all(
            branch.independent
            and _outputs(branch)
            and _outputs(branch) == frozenset().union(*contracts(branch.prompt))
            and _outputs(branch) == paths_named(branch.prompt)
            for branch in branches
        )
    )


def dependencies(branches: list[Node]) -> list[str]:
    remedy = (
        "Branches cannot see each other's work. Move that step after the fan_in or, if it does not "
        "need that work, reword its prompt."
    )
    uses = [
        f'The branch {branch.id} uses the branch {sibling.id}: it names "{name}". {remedy}'
        for branch, sibling in permutations(branches, 2)
        if (name := _mention(branch, sibling))
    ]
    return uses or [
        f"The branch {branch.id} uses the results of another. {remedy}"
        for branch in branches
        if _SIBLINGS_WORK.search(_orders(branch))
    ]


def promote(workflow: Workflow, requested: list[frozenset[str]]) -> Workflow | None:
    """Turn a plain chain that writes exactly the requested files into a fan, if that is safe."""
    chain = _chain(workflow, [n for n in workflow.nodes if _outputs(n) in requested])
    if len(chain) != len(requested):
        return None
    if any(meaning(edge.when) is not Meaning.PASS for edge in workflow.edges_to(chain[0].id)):
        return None  # Rework must lead to an agent, and would now lead to the fan_out.
    branches = [replace(node, independent=True) for node in chain]
    if not are_proven(branches) or dependencies(branches):
        return None
    fan_out = Node(_free_id(workflow, "fan-out"), "fan_out", "Start in parallel")
    fan_in = Node(_free_id(workflow, "fan-in"), "fan_in", "Join", target=fan_out.id)
    edges = [Edge(fan_out.id, b.id) for b in branches] + [Edge(b.id, fan_in.id) for b in branches]
    return _splice(workflow, chain, [fan_out, *branches, fan_in], edges)


def demote(workflow: Workflow) -> Workflow:
    """Run the branches one after another, in the order in which they are declared."""
    [fan_out] = (node for node in workflow.nodes if node.type == "fan_out")
    [fan_in] = (node for node in workflow.nodes if node.type == "fan_in")
    branches = branches_of(workflow)
    steps = [
        replace(node, independent=False, declared_output_paths=(), overwrite=False)
        for node in branches
    ]
    edges = [Edge(first.id, second.id) for first, second in pairwise(steps)]
    return _splice(workflow, [fan_out, *branches, fan_in], steps, edges)


def _outputs(node: Node) -> frozenset[str]:
    return frozenset(map(normalise, node.declared_output_paths))


def _orders(branch: Node) -> str:
    """Its prompt, less whatever that tells it to leave alone."""
    return str(_PROHIBITION.sub("", plain(branch.prompt).replace("\\", "/").casefold()))


def _mention(branch: Node, sibling: Node) -> str:
    """A name that the branch shares, such as a word of its own label, proves nothing."""
    own = " ".join([branch.id, branch.label, *_outputs(branch)]).casefold()
    files = _outputs(sibling) | {PurePosixPath(path).name for path in _outputs(sibling)}
    names = sorted({sibling.id.casefold(), sibling.label.casefold(), *files})
    prompt = _orders(branch)
    used = (name for name in names if _has(prompt, _reference(name)))
    return next((name for name in used if not _has(own, re2.escape(name))), "")


def _reference(name: str) -> str:
    """A single word, such as "market", names a step only where the sentence treats it as one."""
    if not name.isalpha():
        return str(re2.escape(name))
    return (
        rf"[`'\"]{name}[`'\"]|{name}('s)? ({_STEP}|{_WORK})"
        rf"|({_STEP}|{_WORK} (of|from)|wait for) (the )?{name}"
    )


def _has(text: str, pattern: str) -> bool:
    return bool(re2.search(rf"(^|[^\pL\pN_-])({pattern})($|[^\pL\pN_-])", text))


def _chain(workflow: Workflow, nodes: list[Node]) -> list[Node]:
    """The nodes in order, if plain edges lead through them and none leads into their midst."""
    following = {node.id: workflow.follow(node.id) for node in nodes if node.type == "prompt"}
    chain = [node for node in nodes if node not in following.values()][:1]
    while chain and (node := following.get(chain[-1].id)) in nodes and node and node not in chain:
        if len(workflow.edges_to(node.id)) > 1 or node.id == workflow.start:
            return []
        chain.append(node)
    return chain if len(chain) == len(nodes) == len(following) else []


def _free_id(workflow: Workflow, stem: str) -> str:
    ids = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(each for each in ids if each not in workflow.nodes_by_id)


def _splice(workflow: Workflow, old: list[Node], new: list[Node], inner: list[Edge]) -> Workflow:
    """Put one stretch of nodes in place of another. Each is entered first and left last."""
    gone, entry = {node.id for node in old}, new[0].id
    outer = [
        replace(
            edge,
            source=new[-1].id if edge.source in gone else edge.source,
            target=entry if edge.target in gone else edge.target,
        )
        for edge in workflow.edges
        if not {edge.source, edge.target} <= gone
    ]
    kept = [node for node in workflow.nodes if node.id not in gone]
    place = min(workflow.nodes.index(node) for node in old)
    nodes = [*kept[:place], *new, *kept[place:]]
    order = {node.id: index for index, node in enumerate(nodes)}
    return replace(
        workflow,
        start=entry if workflow.start in gone else workflow.start,
        nodes=tuple(nodes),
        edges=tuple(sorted([*outer, *inner], key=lambda edge: order[edge.source])),
    )
