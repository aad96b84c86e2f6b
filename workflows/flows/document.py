"""JSON text as the same tree that YAML gives, so that every value knows its line."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator

from projects.base.yaml.problems import TOP, Position, Report
from projects.base.yaml.reading import (
    LINE_END,
    MAX_DEPTH,
    MAX_VALUES,
    Mapping,
    Scalar,
    Sequence,
    Value,
    checked_text,
    decoded,
    distinct_pairs,
)

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)")
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[}}\]])")
_TOKEN = re.compile(rf'{_STRING}|[{{}}\[\]]|[^\s,:{{}}\[\]"]+')
_FLOW_KEY = re.compile(r'"(schema|steps)"\s*:', re.IGNORECASE)
_WORKFLOW_KEY = re.compile(r'"nodes"\s*:', re.IGNORECASE)


def is_json(source: str | bytes) -> bool:
    return _text_of(source).lstrip("\ufeff \t\r\n").startswith(("{", "//", "/*"))


def is_step_list(source: str | bytes) -> bool:
    """JSON is YAML too, so a workflow may be written in it. Only a flow has steps and no nodes."""
    text = _text_of(source)
    return is_json(text) and bool(_FLOW_KEY.search(text)) and not _WORKFLOW_KEY.search(text)


def _text_of(source: str | bytes) -> str:
    return decoded(source, errors="replace") if isinstance(source, bytes) else source


def strict_json(text: str) -> str:
    """Blank out the comments and trailing commas that editors allow. Every value keeps its line."""
    return _TRAILING_COMMA.sub(_blanked, _COMMENT.sub(_blanked, LINE_END.sub("\n", text)))


def parse(source: str | bytes, report: Report) -> Value:
    text = strict_json(checked_text(source, report))
    tokens = list(_TOKEN.finditer(text))
    _require_small(tokens, report)
    try:
        json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        message = f"This is not valid JSON: {error.msg.removesuffix(' at').lower()}."
        remedy = "Check the commas, brackets and double quotes here and just above."
        at = Position(error.lineno, error.colno)
        raise report.abandon(at, "invalid_json", message, remedy) from error
    starts = [0, *(end.end() for end in re.finditer("\n", text))]
    placed = (
        (Position(line := bisect_right(starts, t.start()), t.start() - starts[line - 1] + 1), t[0])
        for t in tokens
    )
    return next(_values(placed, report))


def _blanked(found: re.Match[str]) -> str:
    return found[1] or re.sub(r"[^\n]", " ", found[0])


def _require_small(tokens: list[re.Match[str]], report: Report) -> None:
    depth = 0
    for token in tokens:
        depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
        if depth > MAX_DEPTH or len(tokens) > MAX_VALUES:
            message = f"The file has more than {MAX_VALUES:,} values or {MAX_DEPTH} levels."
            raise report.abandon(TOP, "too_large", message, "A flow is one short list of steps.")


def _values(tokens: Iterator[tuple[Position, str]], report: Report) -> Iterator[Value]:
    """The values up to the bracket that closes what holds them."""
    for at, token in tokens:
        if token in ("}", "]"):
            return
        if token == "[":
            yield Sequence(at, list(_values(tokens, report)))
        elif token == "{":
            pairs = distinct_pairs(list(_values(tokens, report)), report)
            yield Mapping(at, list(pairs.values()))
        elif token.startswith('"'):
            yield Scalar(at, json.loads(token), is_plain=False)
        else:
            yield Scalar(at, token, is_plain=True)
