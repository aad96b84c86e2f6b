"""The manual's grammar page. Its prose is in ``page.md.jinja``, and its tables are made here."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import jinja2

from projects.base.yaml import reading
from workflows.language import context_grammar, grammar, trigger_grammar
from workflows.language.fields import Field, Kind
from workflows.language.options import OPTION_FIELDS
from workflows.language.verdicts import Meaning, meaning

TEMPLATE = Path(__file__).with_name("page.md.jinja")

VALUES = {
    Kind.LINE: "A line, up to {:,} characters",
    Kind.TEXT: "Text, up to {:,} characters",
    Kind.BOOLEAN: "`true` or `false`",
    Kind.SWITCH: "`true` or `false`",
    Kind.INTEGER: "A whole number",
    Kind.NODE_ID: "A node's id",
    Kind.VERDICT: "A [verdict](#verdicts)",
    Kind.VERDICTS: "Up to {:,} [verdicts](#verdicts)",
    Kind.PATHS: "Up to {:,} paths",
    Kind.NAMES: "A name, or a list of up to {:,}",
    Kind.GLOBS: "Up to {:,} patterns",
    Kind.LIST: "A list of up to {:,}",
    Kind.RECORDS: "A list of up to {:,}",
    Kind.MAPPING: "A mapping",
    Kind.DATA: "A mapping",
}
MEANINGS = {
    Meaning.PASS: "Pass",
    Meaning.OTHERWISE: "Otherwise",
    Meaning.REWORK: "Rework",
    Meaning.STOP: "Stop",
    Meaning.NO_CHANGES: "No changes",
    Meaning.BLOCKED: "Blocked",
}


def grammar_page() -> str:
    environment = jinja2.Environment(
        undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    return environment.from_string(TEMPLATE.read_text(encoding="utf-8")).render(
        grammar=grammar,
        reading=reading,
        context_grammar=context_grammar,
        trigger_grammar=trigger_grammar,
        options=OPTION_FIELDS,
        words=_words,
        table=_table,
        field_table=_field_table,
        node_table=_node_table,
        verdict_rows=_verdict_rows,
        condition_rows=_condition_rows,
        meanings=list(MEANINGS.values()),
    )


def _words(words: Iterable[str]) -> str:
    return ", ".join(f"`{word}`" for word in words)


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (head, *rows)]
    lines.insert(1, "|---" * len(head) + "|")
    return "\n".join(lines)


def _field_table(fields: Iterable[Field], required: Sequence[str] = ()) -> str:
    rows = [
        (
            f"`{field.name}`" + " (required)" * (field.required or field.name in required),
            _value(field),
            field.help.replace("*", r"\*"),
        )
        for field in fields
    ]
    return _table(("Field", "Value", "Meaning"), rows)


def _node_table(names: Iterable[str], required: Sequence[str] = ()) -> str:
    return _field_table((grammar.NODE_FIELDS[name] for name in names), required)


def _value(field: Field) -> str:
    if field.choices:
        return _words(field.choices)
    bounds = ", {:,} to {:,}".format(*field.bounds) if field.bounds else ""
    return VALUES[field.kind].format(field.limit) + bounds


def _as_written() -> Iterator[tuple[str, grammar.NodeType, grammar.RuntimeKind]]:
    """Each kind of node under the word that an author writes: its type, or its ``gate_kind``."""
    for node_type in grammar.NODE_TYPES.values():
        for kind in node_type.runtime_kinds:
            word = kind if kind in grammar.GATE_KINDS else node_type.name
            yield word, node_type, grammar.RUNTIME_KINDS[kind]


def _verdict_rows() -> Iterator[list[str]]:
    for word, node_type, kind in _as_written():
        if given := node_type.verdicts or kind.verdicts:
            accepted = [when for when in grammar.conditions(kind.name) if when]
            cells = [[when for when in accepted if meaning(when) is each] for each in MEANINGS]
            yield [f"`{word}`", *(_verdicts(cell, given) for cell in cells)]
    yield ["**May lead to**", *(_destinations(grammar.DESTINATIONS[each]) for each in MEANINGS)]


def _verdicts(accepted: Sequence[str], given: Sequence[str]) -> str:
    synonyms = _words(when for when in accepted if when not in given)
    own = _words(when for when in accepted if when in given)
    return f"{own} (or {synonyms})" if synonyms else own


def _destinations(kinds: Sequence[str]) -> str:
    if set(kinds) == set(grammar.RUNTIME_KINDS):
        return "Any node"
    return _words(word for word, _, kind in _as_written() if kind.name in kinds)


def _condition_rows() -> Iterator[tuple[str, str, str]]:
    for test in trigger_grammar.PREDICATE_TYPES.values():
        arguments = (
            f"`{field.name}`: {field.help} {_value(field)}." for field in test.fields.values()
        )
        yield f"`{test.name}`", " ".join(arguments), _words(test.events)
    for field in (trigger_grammar.ANY_OF, trigger_grammar.NOT):
        yield f"`{field.name}`", f"{field.help} {_value(field)}.", "Any"
