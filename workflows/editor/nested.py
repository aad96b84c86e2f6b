"""Fields that hold fields: a list of records, such as the inputs, and the values for a call.

Each mapping among them is a form of its own, whose ``part`` is "inputs-0" or "params".
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from projects.base.yaml import CannotEdit, Path, Source
from workflows.editor.forms import PartForm
from workflows.editor.operations import graph
from workflows.editor.pickers import Pickers, references_at
from workflows.language import Input, Node, Workflow, grammar
from workflows.language.fields import Field, Kind
from workflows.language.tools import tool_catalog


@dataclass(frozen=True)
class RecordList:
    field: Field
    holder: Path
    """The workflow or the node that has the list."""

    @property
    def path(self) -> Path:
        return (*self.holder, self.field.name)

    @property
    def noun(self) -> str:
        return self.field.name.removesuffix("s")

    def forms(self, source: Source) -> list[PartForm]:
        return [self._form(source, index) for index in range(source.count(self.path))]

    def add(self, source: Source) -> None:
        """A new record has only its first field, which names it."""
        size, name = source.count(self.path), next(iter(self.field.parts))
        if size >= self.field.limit:
            raise CannotEdit(f"There can be {self.field.limit} {self.field.name} at most.")
        taken = {source.line((*self.path, index, name)) for index in range(size)}
        free = next(each for n in count(1) if (each := f"{self.noun}_{n}") not in taken)
        order = grammar.NODE_FIELDS if self.holder else grammar.ROOT_FIELDS
        source.add(self.path, {name: free}, order=order)

    def remove(self, source: Source, index: int | None) -> None:
        if index is None or index not in range(source.count(self.path)):
            raise CannotEdit(f"The draft no longer has that {self.noun}.")
        graph.set_part(source, (*self.path, index), None)

    def _form(self, source: Source, index: int) -> PartForm:
        path = (*self.path, index)
        kind = source.line((*path, "type")).lower()
        fields = [
            field
            for name, field in self.field.parts.items()
            if name != "options" or kind == "select" or source.get((*path, name))
        ]
        types = [(each, each.capitalize()) for each in self.field.parts["type"].choices]
        choices = {"type": types if kind == "text" else [("", "Text"), *types[1:]]}
        return PartForm(f"{self.field.name}-{index}", source, path, fields, choices)


def record_lists(source: Source, node: Node | None) -> Iterator[RecordList]:
    """Those of a node, or else of the workflow."""
    holder = graph.node_path(source, node.id) if node else ()
    used = grammar.NODE_TYPES[node.type].fields if node and node.type else ()
    for name, field in (grammar.NODE_FIELDS if node else grammar.ROOT_FIELDS).items():
        if field.kind is Kind.RECORDS and (not node or name in used or source.get((*holder, name))):
            yield RecordList(field, holder)


def params_form(
    source: Source, workflow: Workflow, node: Node, pickers: Pickers
) -> PartForm | None:
    """A tool's parameters or a called workflow's inputs, and any other that is set, to be cleared.

    One that holds a list or a mapping is left to the YAML.
    """
    suggestions: dict[str, list[str]] = {}
    if node.type == "workflow":
        holder, written, taker = grammar.NODE_FIELDS["inputs"], node.inputs or {}, "workflow"
        called = pickers.workflows.get(node.workflow)
        inputs = called.inputs if called else ()
        helps = {each.key: _input_help(each) for each in inputs}
        suggestions = {each.key: [*each.options] for each in inputs if each.options}
    else:
        holder, written, taker = grammar.NODE_FIELDS["params"], node.params or {}, "tool"
        tool = tool_catalog().tools.get(node.tool) if node.type == "action" else None
        helps = {
            name: f"{'' if each.required else 'Optional. '}{each.help}".strip()
            for name, each in (tool.parameters if tool else {}).items()
        }
    fields = [
        Field(
            name,
            Kind.LINE if name in suggestions else Kind.TEXT,
            helps.get(name, f"The {taker} does not take it."),
            limit=holder.limit,
        )
        for name in {**helps, **written}
        if isinstance(written.get(name, ""), str)
    ]
    if not fields:
        return None
    path = (*graph.node_path(source, node.id), holder.name)
    form = PartForm("params", source, path, fields, {}, suggestions)
    form.offer_references(form.fields, references_at(workflow, node))
    return form


def _input_help(declared: Input) -> str:
    need = "Required." if declared.required else "Optional."
    default = f"Default: {declared.default}" if declared.default else ""
    return f"{'' if default else need} {declared.description} {default}".strip()
