"""Syntax colours for the lines of a diff. The colours themselves are in diff.css."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import PurePosixPath

from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Token

from runs.workspace.changes import Hunk, Line

# Lexers can take very long over minified code.
LONGEST_COLOURED_LINE = 1000

_CLASSES: dict[tuple[str, ...], str] = {
    Token.Comment: "comment",
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.String: "string",
    Token.Number: "constant",
    Token.Name.Attribute: "constant",
    Token.Name.Builtin: "constant",
    Token.Name.Constant: "constant",
    Token.Name.Class: "name",
    Token.Name.Decorator: "name",
    Token.Name.Function: "name",
    Token.Name.Tag: "name",
    Token.Generic.Heading: "name",
    Token.Generic.Subheading: "name",
}
# Characters that hide or reorder text could make code read differently from how it runs.
_UNSEEN = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\U000e0000-\U000e007f]"
)


def highlight(path: str, hunk: Hunk) -> list[tuple[Line, SafeString]]:
    """Each side is read as its own text, so that a removed quote cannot colour an added line."""
    is_crlf = all(line.text.endswith("\r") for line in hunk.lines)
    texts = {line: line.text[:-1] if is_crlf else line.text for line in hunk.lines}
    lexer = _lexer(PurePosixPath(path).name)
    html: dict[Line, str] = {}
    for other_side in ("added", "removed"):
        side = [line for line in hunk.lines if line.kind != other_side]
        html.update(zip(side, _colour(lexer, [texts[line] for line in side]), strict=True))
    return [(line, mark_safe(html[line])) for line in hunk.lines]


@lru_cache(maxsize=512)
def _lexer(name: str) -> Lexer | None:
    lexer_class = find_lexer_class_for_filename(name)
    return lexer_class() if lexer_class else None


def _colour(lexer: Lexer | None, lines: Sequence[str]) -> Iterator[str]:
    source = "".join(f"{line}\n" for line in lines)
    tokens = []
    if lexer and max(map(len, lines), default=0) <= LONGEST_COLOURED_LINE:
        tokens = [(kind, text) for _, kind, text in lexer.get_tokens_unprocessed(source)]
    if "".join(text for _, text in tokens) != source:  # What is reviewed must be what was written.
        tokens = [(Token.Text, source)]
    line = ""
    for kind, text in tokens:
        # A token type is a tuple, from the general to the particular.
        name = _CLASSES.get(kind[:2]) or _CLASSES.get(kind[:1], "")
        *ended, rest = text.split("\n")
        for piece in ended:
            yield line + _span(name, piece)
            line = ""
        line += _span(name, rest)


def _span(name: str, text: str) -> str:
    html = _UNSEEN.sub(lambda found: f"<mark>U+{ord(found[0]):04X}</mark>", escape(text))
    return f'<span class="syntax-{name}">{html}</span>' if name and text else html
