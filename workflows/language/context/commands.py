"""Putting a value into a shell command so that it stays one piece of data.

That takes knowing which quotes are open at the reference. Where the command before it is too
intricate to be sure, or will be read by a second shell, the reference is refused.
"""

import re
import shlex

from workflows.language.context.references import as_text

_TOKEN = {
    "": re.compile(
        r"""(?P<unsure>`|<<|\(\(|[\w\[]\[|\$[\['"]|\$\{(?!\w+\})|\$\w*\Z|(?<!\s)\\\n|\\\Z
                |(?<![^\s;&|()<>])\#[^\n]*\Z|\b(eval|let|trap)\b|\b(ba|da|k|z)?sh(\s+-\w+)*\s+-\w*c\b)
            |(?<![^\s;&|()<>])\#[^\n]*|\\.|(?P<quote>['"])""",
        re.VERBOSE | re.DOTALL,
    ),
    '"': re.compile(r"""(?P<unsure>`|\$[(\[]|\$\{(?!\w+\})|\\\n|\\\Z)|\\.|(?P<quote>")""", re.S),
    "'": re.compile("(?P<unsure>(?!))|(?P<quote>')"),
}
_WORD_START = re.compile(r"(\A|(?<!\\)\s)\Z")
_WORD_END = re.compile(r"[\s;&|)]|\Z")


class UnsafeReference(ValueError):
    """The message is the part of the command that makes it so."""


def open_quote(before: str) -> str:
    """The quote that is open at the end of this much of a command, or ""."""
    quote, position = "", 0
    while token := _TOKEN[quote].search(before, position):
        if token["unsure"]:
            raise UnsafeReference(token["unsure"])
        if token["quote"]:
            quote = "" if quote else token["quote"]
        position = token.end()
    return quote


def quoted_for_shell(before: str, value: object, after: str = "") -> str:
    """A list that stands as a word of its own becomes one word for each item.

    Inside a word it stays one: in ``files={{ list }}``, its second item would run as a command.
    """
    quote = open_quote(before)
    stands_alone = not quote and _WORD_START.search(before) and _WORD_END.match(after)
    words = value if isinstance(value, list) and stands_alone else [value]
    return f"{quote}{shlex.join(map(as_text, words))}{quote}"
