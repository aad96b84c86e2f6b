"""Renames a value of the context: an input, an output or a ``save_as``. Its references follow."""

import re
from collections.abc import Iterator

from projects.base.yaml import CannotEdit, Path, Source
from projects.base.yaml.problems import quoted
from workflows.editor.operations import graph
from workflows.language import Node, Workflow
from workflows.language.context.references import (
    DATA_FIELDS,
    PROSE_FIELDS,
    REFERENCE,
    given_by,
)
from workflows.language.context_grammar import RESERVED_KEYS
from workflows.language.grammar import NODE_FIELDS
from workflows.language.reading.declarations import KEY
from workflows.language.rules.context_rules import paths_set_before
from workflows.language.tools import tool_catalog

REFERRING_FIELDS = (*PROSE_FIELDS, *DATA_FIELDS)


def rename_value(source: Source, path: Path, new: str) -> None:
    """``path`` is where the name is declared. A step that another gives the old name keeps it."""
    old, before = source.line(path), graph.sketch_of(source)
    if new == old:
        return
    _require_usable(source, path, new)
    source.set(path, new)
    after = graph.sketch_of(source)
    givers = [node.id for node in before.nodes if old in given_by(node)]
    is_shared = len(givers) + sum(each.key == old for each in before.inputs) > 1
    for node in after.nodes:
        if not is_shared or old not in paths_set_before(after, node):
            _follow(source, node, old, new)
            _keep_inherited(source, before, node, old, new)


def _require_usable(source: Source, path: Path, new: str) -> None:
    """References could not be told apart again once they had followed such a name."""
    if not KEY.fullmatch(new):
        raise CannotEdit(
            "Start with a letter, and use only letters, digits, hyphens and underscores."
        )
    if new in RESERVED_KEYS:
        raise CannotEdit(f"Every run already has the value {quoted(new)}. Choose another name.")
    records = path[:-2] if path[-1] == "key" else ()
    if new in (source.line((*records, n, "key")) for n in range(source.count(records))):
        raise CannotEdit(f"The key {quoted(new)} is declared here already.")


def _follow(source: Source, node: Node, old: str, new: str) -> None:
    def renamed(found: re.Match[str]) -> str:
        is_ours = found["key"] == old and not found["escape"]
        return found[0].replace(old, new, 1) if is_ours else found[0]

    at = graph.node_path(source, node.id)
    for name in REFERRING_FIELDS:
        for place, text in list(_texts((*at, name), source.get((*at, name)))):
            if (changed := REFERENCE.sub(renamed, text)) != text:
                source.set(place, changed)
    if node.key.partition(".")[0] == old:
        source.set((*at, "key"), new + node.key.removeprefix(old))


def _keep_inherited(source: Source, before: Workflow, node: Node, old: str, new: str) -> None:
    """An action takes a parameter that it leaves out from the value of the same name."""
    tool = tool_catalog().tools.get(node.tool) if node.type == "action" else None
    parameter = tool.parameters.get(old) if tool else None
    is_inherited = parameter and not parameter.is_shell and old not in (node.params or {})
    if is_inherited and old in paths_set_before(before, node):
        path = (*graph.node_path(source, node.id), NODE_FIELDS["params"].name, old)
        graph.set_part(source, path, f"{{{{ {new} }}}}")


def _texts(path: Path, value: object) -> Iterator[tuple[Path, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for step, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts((*path, step), part)
