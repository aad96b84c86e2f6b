"""From text to a workflow that can run, or to every reason why it cannot."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self, TypeVar

from projects.base.yaml.problems import TOP, Abandoned, Position, Problem, Report, Severity, quoted
from projects.base.yaml.reading import Value, parse
from workflows.language import grammar
from workflows.language.model import Edge, Node, Stage, Workflow
from workflows.language.options import OPTION_FIELDS
from workflows.language.reading.declarations import read_inputs, read_limits, read_standing
from workflows.language.reading.nodes import read_node
from workflows.language.reading.records import Record, peek
from workflows.language.reading.triggers import read_triggers
from workflows.language.rules.attempts import check_attempts
from workflows.language.rules.context_rules import check_context
from workflows.language.rules.fans import check_fans
from workflows.language.rules.paths import check_paths
from workflows.language.rules.routing import check_routing

Named = TypeVar("Named", Node, Stage)

_BAD_VALUES = ("invalid_value", "wrong_type")


@dataclass(frozen=True)
class Loaded:
    workflow: Workflow | None
    """None if there is any error."""
    problems: tuple[Problem, ...]
    declared_id: str = ""
    """The id that the text gives, which a broken file may still have."""
    sketch: Workflow | None = field(default=None, compare=False, repr=False)
    """As much as could be read of a text that parses, errors or not. For drawing, never running."""

    @classmethod
    def failure(cls, code: str, message: str, remedy: str, at: Position = TOP) -> Self:
        """The result for a file that is unusable for a reason outside its text."""
        return cls(None, (Problem(Severity.ERROR, *at, code, message, remedy),))

    @property
    def errors(self) -> tuple[Problem, ...]:
        return tuple(each for each in self.problems if each.severity is Severity.ERROR)

    @property
    def warnings(self) -> tuple[Problem, ...]:
        return tuple(each for each in self.problems if each.severity is Severity.WARNING)


def load(source: str | bytes, *, is_pinned: bool = False) -> Loaded:
    """Read and check a workflow. Whatever is wrong with it is returned, never raised.

    A run's pinned copy has been checked before, and stays readable if a plug-in has since gone.
    A bad value in it is under a key that was then unknown, and is ignored as it was then.
    """
    report = Report()
    workflow, declared_id = None, ""
    with suppress(Abandoned):
        if (document := parse(source, report)) is None:
            remedy = "A workflow needs an id, a name, a start and nodes."
            raise report.abandon(TOP, "empty_file", "The file is empty.", remedy)
        root = Record(document, grammar.ROOT_FIELDS, "The workflow", report)
        declared_id = root.values.get("id", "")
        workflow = _read_workflow(root)
        if _has_graph(root, workflow):
            check_routing(workflow, report)
            check_fans(workflow, report)
            check_attempts(workflow, report)
            check_paths(workflow, report)
            if not is_pinned:
                check_context(workflow, report)
    problems = tuple(p for p in report.problems if not (is_pinned and p.code in _BAD_VALUES))
    failed = Loaded(None, problems, declared_id, workflow)
    return failed if failed.errors else Loaded(workflow, problems, declared_id, workflow)


def _read_workflow(root: Record) -> Workflow:
    report, values = root.report, root.values
    if {"/", "\\"} & set(values.get("id", "")) or values.get("id") in (".", ".."):
        message = "A workflow's id is used in addresses and file names, so it cannot be a path."
        root.error("id", "invalid_value", message, "Use a name such as release-notes.")
    if values.get("nodes") == []:
        root.error("nodes", "missing_field", "The workflow has no nodes.", "Add at least one.")
    nodes = [read_node(item, report) for item in values.get("nodes", ())]
    stages = [_read_stage(item, report) for item in values.get("stages", ())]
    return Workflow(
        id=values.get("id", ""),
        name=values.get("name", ""),
        description=values.get("description", ""),
        version=values.get("version", ""),
        start=values.get("start", ""),
        nodes=_unique(filter(None, nodes), report),
        edges=tuple(_read_edge(item, report) for item in values.get("edges", ())),
        stages=_unique(filter(None, stages), report),
        inputs=read_inputs(root),
        triggers=read_triggers(root),
        land=values.get("land", True),
        limits=read_limits(root),
        origin=root.origin,
        **read_standing(root),
        **{name: values[name] for name in OPTION_FIELDS if name in values},
    )


def _has_graph(root: Record, workflow: Workflow) -> bool:
    """With either list unreadable, every complaint about the graph would be an echo of that."""
    return bool(workflow.nodes) and root.has("edges") == ("edges" in root.values)


def _read_edge(value: Value, report: Report) -> Edge:
    record = Record(value, grammar.EDGE_FIELDS, "This edge", report, peek(value, "from"))
    return Edge(**{"source": "", "target": "", **record.attributes}, origin=record.origin)


def _read_stage(value: Value, report: Report) -> Stage | None:
    record = Record(value, grammar.STAGE_FIELDS, "This stage", report)
    return Stage(**record.attributes, origin=record.origin) if record.is_complete else None


def _unique(parts: Iterable[Named], report: Report) -> tuple[Named, ...]:
    by_id: dict[str, Named] = {}
    for part in parts:
        if (first := by_id.setdefault(part.id, part)) is not part:
            at = part.origin.of("id")
            lines = f"line {first.origin.of('id').line} and again on line {at.line}"
            message = f"The id {quoted(part.id)} is used on {lines}."
            node_id = part.id if isinstance(part, Node) else ""
            report.error(at, "repeated_id", message, "Rename one of the two.", node_id)
    return tuple(by_id.values())
