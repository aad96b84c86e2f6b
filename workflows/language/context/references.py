"""``{{ name }}`` in a text stands for a value in the run's context. Nothing is ever evaluated."""

import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from projects.base.storable import storable_json
from workflows.language.context_grammar import BRAINSTORM_GIVES, DATE, ITEM, RESERVED_KEYS, VARIANTS
from workflows.language.model import Node, Workflow

REFERENCE = re.compile(
    r"(?P<escape>\\)?\{\{[ \t]*(?P<path>(?P<key>[A-Za-z][\w-]*)(\.[\w-]+)*)[ \t]*\}\}", re.ASCII
)
PROSE_FIELDS = ("prompt", "charter", "question", "title", "body")
DATA_FIELDS = ("params", "value", "for_each", "declared_output_paths", "inputs")
"""The other fields that take references. A gap in one would change what the step acts on."""


def given_by(node: Node) -> tuple[str, ...]:
    """The paths that a node adds to the context."""
    if node.type in ("action", "workflow"):
        return (node.save_as,) if node.save_as else ()
    if node.type != "prompt":
        return ()
    ready_made = VARIANTS[node.variant].gives if node.variant else ()
    brainstormed = BRAINSTORM_GIVES if node.brainstorm else ()
    return (*ready_made, *brainstormed, *(output.key for output in node.outputs))


def known_paths(workflow: Workflow) -> tuple[str, ...]:
    """All that a reference may name. A workflow that makes no use of the context has none."""
    paths = [each.key for each in workflow.inputs]
    paths += [path for node in workflow.nodes for path in given_by(node)]
    paths += [ITEM for node in workflow.nodes if node.for_each]
    is_used = paths or any(map(_uses_context, workflow.nodes))
    return tuple(dict.fromkeys([*paths, *RESERVED_KEYS, DATE])) if is_used else ()


def _uses_context(node: Node) -> bool:
    prose = (found for name in PROSE_FIELDS for found in references(getattr(node, name)))
    return (
        node.type in ("action", "condition", "workflow")
        or any(any(references(path)) for path in node.declared_output_paths)
        or any(found["path"] == DATE for found in prose)
    )


def references(text: str) -> Iterator[re.Match[str]]:
    return (found for found in REFERENCE.finditer(text) if not found["escape"])


def paths_read_by(node: Node) -> list[str]:
    """What a node names of the context, as a condition's key or in a reference."""
    texts = texts_in([getattr(node, name) for name in (*PROSE_FIELDS, *DATA_FIELDS)])
    written = (found["path"] for text in texts for found in references(text))
    return [*filter(None, [node.key]), *written]


def keys_used_by(node: Node) -> set[str]:
    return {path.partition(".")[0] for path in paths_read_by(node)}


def substitute(text: str, known: tuple[str, ...], write: Callable[[re.Match[str]], str]) -> str:
    """In one pass, so that braces inside a value stay text. Unknown names stay as written."""

    def replacement(found: re.Match[str]) -> str:
        if found["escape"]:
            return found[0][1:]
        return write(found) if found["key"] in known else found[0]

    return REFERENCE.sub(replacement, text) if known else text


def look_up(values: Mapping[str, Any], path: str) -> Any:
    """The value at a dotted path, where a number picks from a list. None if there is none."""
    value: Any = values
    for part in path.split("."):
        if isinstance(value, str):
            value = _as_json(value)
        if isinstance(value, list):
            value = {str(index): item for index, item in enumerate(value)}
        value = value.get(part) if isinstance(value, Mapping) else None
    return value


def _as_json(text: str) -> object:
    """A tool's result is kept as text, which has parts if it is JSON."""
    with suppress(ValueError, RecursionError):
        return json.loads(storable_json(text), parse_constant=str, parse_float=_finite)
    return None


def _finite(number: str) -> float | str:
    """No database stores an infinite one."""
    return float(number) if math.isfinite(float(number)) else number


def items_of(value: object) -> list[Any]:
    """A list as it is. Text gives the list that it spells in JSON, or else its lines."""
    if isinstance(value, str):
        spelled = _as_json(value)
        lines = [line.strip() for line in value.splitlines() if line.strip()]
        return spelled if isinstance(spelled, list) else lines
    return value if isinstance(value, list) else [value]


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def texts_in(value: object) -> Iterator[str]:
    """Every text in a field, at any depth."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from texts_in(item)
