"""One workflow in another.

``link`` finds what a workflow calls, and checks that it can be called. ``expand`` then makes one
graph of them, so the engine walks a called workflow's gates, fans and loops as it does any other.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from projects.base.yaml.problems import Report, either, quoted
from workflows.language.context.references import as_text, references, texts_in
from workflows.language.context.values import InvalidInputs, resolve_inputs
from workflows.language.dumping import dump
from workflows.language.model import Edge, Node, Workflow
from workflows.language.reading.loading import Loaded
from workflows.language.verdicts import outcome_of

MAX_DEPTH = 4
MAX_NODES = 512
SEPARATOR = "\n--- # called\n"
"""In a pinned text, it stands before each called workflow."""

_OF_THE_CALLED = ("unknown_workflow", "workflow_not_callable")
_DELIVERY = ("merge", "open_pull_request")

Find = Callable[[str], Loaded | None]


class _Uncallable(Exception):
    """Its arguments are a code, a message and a remedy."""


def calls_of(workflow: Workflow) -> list[Node]:
    return [node for node in workflow.nodes if node.type == "workflow"]


def link(loaded: Loaded, find: Find) -> Loaded:
    """With ``called`` set on the workflow, or with an error at each call that cannot be made."""
    if not (workflow := loaded.workflow) or workflow.called or not calls_of(workflow):
        return loaded
    report, linker, called = Report(), _Linker(workflow, find), {}
    for call in calls_of(workflow):
        try:
            called[call.id] = linker.called_at(workflow, call, [workflow.id])
        except _Uncallable as error:
            code, message, remedy = error.args
            report.error(call.origin.of("workflow"), code, message, remedy, call.id)
    if report.problems:
        return replace(loaded, workflow=None, problems=(*report.problems, *loaded.problems))
    return replace(loaded, workflow=replace(workflow, called=called))


def with_own_faults(loaded: Loaded, find: Find) -> Loaded:
    """For a file by itself: a workflow that it calls may yet be written, mended or activated."""
    linked = link(loaded, find)
    return linked if any(error.code not in _OF_THE_CALLED for error in linked.errors) else loaded


class _Linker:
    def __init__(self, root: Workflow, find: Find) -> None:
        self.root, self.find, self.size = root, find, len(root.nodes)

    def called_at(self, caller: Workflow, call: Node, callers: list[str]) -> Workflow:
        chain = [*callers, call.workflow]
        way = " -> ".join(map(quoted, chain))
        if call.workflow in callers:
            message = f"These workflows call each other in a circle: {way}."
            raise _Uncallable("workflow_cycle", message, "Remove one of the calls.")
        if len(callers) > MAX_DEPTH:
            message = f"Calls can go {MAX_DEPTH} deep, and these go further: {way}."
            raise _Uncallable("too_many", message, "Call the inner workflow directly.")
        workflow = self._found(call.workflow)
        self.size += len(workflow.nodes)
        if self.size > MAX_NODES:
            message = f"With those that it calls, a workflow can have {MAX_NODES} nodes."
            raise _Uncallable("too_many", message, "Remove some calls.")
        if taken := [node.id for node in caller.nodes if node.id.startswith(f"{call.id}/")]:
            message = f"The id {quoted(taken[0])} is kept for a step of {quoted(call.id)}."
            raise _Uncallable("repeated_id", message, "Rename that node.")
        self._check_fit(workflow)
        _check_inputs(call, workflow)
        inner = {each.id: self.called_at(workflow, each, chain) for each in calls_of(workflow)}
        return replace(workflow, called=inner)

    def _found(self, workflow_id: str) -> Workflow:
        name = quoted(workflow_id)
        if (loaded := self.find(workflow_id)) is None:
            message = f"This project has no workflow {name}."
            raise _Uncallable("unknown_workflow", message, "Use an id from the Workflows page.")
        if loaded.workflow is None:
            message = f"The workflow {name} is invalid. {loaded.errors[0]}"
            raise _Uncallable("workflow_not_callable", message, "Correct it first.")
        return loaded.workflow

    def _check_fit(self, workflow: Workflow) -> None:
        """A run has one branch and one token, and lands only if its own workflow does."""
        name, root = quoted(workflow.id), self.root
        if not workflow.active:
            raise _Uncallable("workflow_not_callable", f"{name} is inactive.", "Activate it.")
        for field in ("base_branch", "credential"):
            if (needed := getattr(workflow, field)) not in ("", getattr(root, field)):
                message = f"{name} needs the {field} {quoted(needed)}."
                remedy = f"Give {quoted(root.id)} the same."
                raise _Uncallable("workflow_not_callable", message, remedy)
        delivering = (node for node in workflow.nodes if node.type in _DELIVERY)
        if not root.land and any(not _end_after(workflow, node) for node in delivering):
            message = f"{name} lands its change midway, and {quoted(root.id)} does not land."
            raise _Uncallable("workflow_not_callable", message, "Remove 'land: false'.")


def _check_inputs(call: Node, workflow: Workflow) -> None:
    """A value that holds a reference is checked when the step runs."""
    given = call.inputs or {}
    later = {key for key, value in given.items() if any(map(_refers, texts_in(value)))}
    declared = {each.key for each in workflow.inputs}
    try:
        resolve_inputs(
            (each for each in workflow.inputs if each.key not in later),
            as_inputs({key: each for key, each in given.items() if key not in later & declared}),
        )
    except InvalidInputs as invalid:
        message = f"{quoted(call.id)} cannot call {quoted(workflow.id)}. {invalid}"
        remedy = f"Under 'inputs', it takes {either(declared) if declared else 'nothing'}."
        raise _Uncallable("invalid_inputs", message, remedy) from invalid


def as_inputs(given: Mapping[str, object]) -> dict[str, object]:
    """An input takes one value, so a list or a mapping reaches it as JSON."""
    return {key: as_text(v) if isinstance(v, list | dict) else v for key, v in given.items()}


def _refers(text: str) -> bool:
    return any(references(text))


def every_called(workflow: Workflow) -> Iterator[Workflow]:
    for each in workflow.called.values():
        yield each
        yield from every_called(each)


def with_called(text: str, workflow: Workflow) -> str:
    """The workflow's text, and after it each workflow that it calls."""
    called = {each.id: each for each in every_called(workflow)}
    return SEPARATOR.join([text, *(dump(called[name]) for name in sorted(called))])


def load_with_called(text: str, load: Callable[[str], Loaded]) -> Loaded:
    """Reads what ``with_called`` wrote. Any other text has no called workflows, and stays so."""
    own, *others = map(load, text.split(SEPARATOR))
    return link(own, {each.declared_id: each for each in others}.get) if others else own


def expand(workflow: Workflow) -> Workflow:
    """Each call leads on to the nodes of its workflow, whose ids begin with its own and a slash."""
    for call_id, called in workflow.called.items():
        workflow = _expand_call(workflow, workflow.node(call_id), expand(called))
    return workflow


def _expand_call(workflow: Workflow, call: Node, inner: Workflow) -> Workflow:
    [onward] = workflow.edges_from(call.id)
    following = workflow.node(onward.target)

    def named(node_id: str) -> str:
        return f"{call.id}/{node_id}"

    def arrival(node_id: str, verdict: str = "") -> str:
        """Where the called workflow would wind up with success, its caller goes on."""
        if (end := _end_after(inner, inner.node(node_id))) is None:
            return named(node_id)
        # An end of the caller that states no outcome would take "error" for a failure.
        is_open_end = following.type == "terminal" and not following.outcome
        is_misread = is_open_end and outcome_of("", verdict) != "success"
        goes_on = outcome_of(end.outcome, verdict) == "success" and not is_misread
        return following.id if goes_on else named(end.id)

    steps = {node.id for node in inner.nodes if not _end_after(inner, node)}
    edges = [Edge(call.id, arrival(inner.start))]
    edges += [
        Edge(named(edge.source), arrival(edge.target, edge.when), edge.when)
        for edge in inner.edges
        if edge.source in steps
    ]
    reached = {edge.target for edge in edges}
    nodes = [
        replace(
            node,
            id=named(node.id),
            target=node.target and named(node.target),
            **node.over(inner).as_keywords(),
        )
        for node in inner.nodes
        if node.id in steps or named(node.id) in reached
    ]
    edges += [edge for edge in workflow.edges if edge is not onward]
    place = workflow.nodes.index(call) + 1
    return replace(
        workflow,
        nodes=(*workflow.nodes[:place], *nodes, *workflow.nodes[place:]),
        edges=tuple(edges),
        called={**workflow.called, **{named(key): each for key, each in inner.called.items()}},
    )


def _end_after(workflow: Workflow, node: Node) -> Node | None:
    """The terminal, if all that is left from this node on is to land the change and record it."""
    ahead: Node | None = node
    for _ in workflow.nodes:
        if ahead is None or ahead.type not in (*_DELIVERY, "scribe"):
            break
        ahead = workflow.follow(ahead.id, "approved")
    return ahead if ahead and ahead.type == "terminal" else None
