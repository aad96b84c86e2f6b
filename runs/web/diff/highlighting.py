"""Syntax colours for the lines of a diff. The colours themselves are in diff.css."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from html import escape
from itertools import chain, groupby
from operator import itemgetter
from pathlib import PurePosixPath

from django.utils.safestring import SafeString, mark_safe
from pygments import token
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename

from runs.workspace.changes import Line

# Lexers can take very long over minified code.
LONGEST_COLOURED_LINE = 1000

_CLASSES: dict[tuple[str, ...], str] = {
    token.Comment: "comment",
    token.Keyword: "keyword",
    token.Operator.Word: "keyword",
    token.String: "string",
    token.Number: "constant",
    token.Name.Attribute: "constant",
    token.Name.Builtin: "constant",
    token.Name.Constant: "constant",
    token.Name.Class: "name",
    token.Name.Decorator: "name",
    token.Name.Function: "name",
    token.Name.Tag: "name",
    token.Generic.Heading: "name",
    token.Generic.Subheading: "name",
}
# Characters that hide or reorder text could make code read differently from how it runs.
_UNSEEN = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\U000e0000-\U000e007f]"
)


Token = tuple[str, str]
"""The name of a colour, which may be empty, and the text that has it."""


def highlight(
    path: str, lines: Sequence[Line], edits: Mapping[Line, Sequence[range]]
) -> list[SafeString]:
    """Each side is read as its own text, so that a removed quote cannot colour an added line.

    ``edits`` are the characters to mark as changed within a line.
    """
    is_crlf = all(line.text.endswith("\r") for line in lines)
    texts = {line: line.text[:-1] if is_crlf else line.text for line in lines}
    lexer = _lexer(PurePosixPath(path).name)
    tokens: dict[Line, list[Token]] = {}
    for other_side in ("removed", "added"):
        side = [line for line in lines if line.kind != other_side]
        if any(line not in tokens for line in side):
            coloured = _colour(lexer, [texts[line] for line in side])
            tokens = dict(zip(side, coloured, strict=True)) | tokens
    return [mark_safe(_html(tokens[line], edits.get(line, ()))) for line in lines]


def visible(text: str) -> str:
    """As HTML, with a mark in the place of each character that would not be seen."""
    return _UNSEEN.sub(lambda found: f"<mark>U+{ord(found[0]):04X}</mark>", escape(text))


@lru_cache(maxsize=512)
def _lexer(name: str) -> Lexer | None:
    lexer_class = find_lexer_class_for_filename(name)
    return lexer_class() if lexer_class else None


def _colour(lexer: Lexer | None, lines: Sequence[str]) -> Iterator[list[Token]]:
    source = "".join(f"{line}\n" for line in lines)
    tokens = []
    if lexer and max(map(len, lines), default=0) <= LONGEST_COLOURED_LINE:
        tokens = [(kind, text) for _, kind, text in lexer.get_tokens_unprocessed(source)]
    if "".join(text for _, text in tokens) != source:  # What is reviewed must be what was written.
        tokens = [(token.Text, source)]
    line: list[Token] = []
    for kind, text in tokens:
        # A token type is a tuple, from the general to the particular.
        name = _CLASSES.get(kind[:2]) or _CLASSES.get(kind[:1], "")
        *ended, rest = text.split("\n")
        for piece in ended:
            yield [*line, (name, piece)]
            line = []
        line.append((name, rest))


def _html(tokens: Sequence[Token], edits: Sequence[range]) -> str:
    if not edits:
        return "".join(_span(name, text) for name, text in tokens)
    edited = set(chain(*edits))
    characters = enumerate((name, each) for name, text in tokens for each in text)
    html = ""
    for is_edited, stretch in groupby(characters, key=lambda each: each[0] in edited):
        colours = groupby((each for _, each in stretch), key=itemgetter(0))
        inner = "".join(_span(name, "".join(map(itemgetter(1), same))) for name, same in colours)
        html += f'<span class="diff-edit">{inner}</span>' if is_edited else inner
    return html


def _span(name: str, text: str) -> str:
    return f'<span class="syntax-{name}">{visible(text)}</span>' if name and text else visible(text)
