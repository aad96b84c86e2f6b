"""Reading an agent's report, which may hold a commit message beside its notes."""

import re
import textwrap
from dataclasses import dataclass
from html import escape

from markdown_it import MarkdownIt

LINE_CHARACTERS = 72
MAX_SUBJECT_CHARACTERS = 100
MAX_BODY_CHARACTERS = 4000

_markdown = MarkdownIt("commonmark").disable("html_block")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x1b\x1f\x7f-\x84\x86-\x9f\u202a-\u202e\u2066-\u2069]")
# A forge acts on these wherever they stand in a message.
_SKIPS_CI = re.compile(r"\[(skip[ -](?:ci|actions)|(?:ci|actions)[ -]skip|no[ -]ci)\]", re.I)
_TRAILER = re.compile(r"\s*([\w-]+-by|agentweaver-[\w-]+|change-id|skip-checks)\s*:", re.I)
_CLOSES = re.compile(
    r"\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?):?"
    r"(?=\s+(?:[\w./-]*#|gh-|https?://\S+/(?:issues|pull)/)(\d+))",
    re.I,
)
# Code within a line, or else a mention, or the start of an HTML tag or of a spelt-out character.
_ACTIVE = re.compile(
    r"(?<![`\\])(`+)(?!`).+?(?<!`)\1(?!`)|(?P<mention>(?<![^\W_])(?<!/)\\?@\w[\w/-]*)"
    r"|<(?!https?:)(?=[a-zA-Z!?/])|&(?=#|commat;)"
)
# It tells of the conversation, and not of the change.
_NO_SUBJECT = re.compile(
    r"\W*(done|fixed|ok|wip|no changes?|subject)?\W*$"
    r"|I( |['\u2019])"
    r"|(\w+(\(.*\))?: )?(address|apply|fix|resolve)\w* (the |all )?(review(er)?('?s)? )?"
    r"(feedback|findings?|comments)\W*$",
    re.I,
)


@dataclass(frozen=True)
class Message:
    subject: str
    body: str = ""

    def __str__(self) -> str:
        return f"{self.subject}\n\n{self.body}".strip()


@dataclass(frozen=True)
class Report:
    notes: str
    message: Message | None
    description: str = ""
    """The repository's template for pull requests, filled in."""


def read_report(text: str) -> Report:
    """Each is in the last block of Markdown that is fenced as ``commit`` or ``pull-request``."""
    lines, message, description = re.split(r"\r\n?|\n", text), None, ""
    for token in reversed(_markdown.parse(text)):
        name = token.info.strip().lower() if token.type == "fence" else ""
        if name in ("commit", "pull-request") and token.map:
            del lines[slice(*token.map)]
        if name == "commit":
            message = message or _message(token.content)
        elif name == "pull-request":
            description = description or token.content.strip()
    return Report("\n".join(lines).strip(), message, description)


def harmless(text: str) -> str:
    """An agent's words for a commit, which then sign for nobody and switch no check off."""
    text = _SKIPS_CI.sub(r"(\1)", _UNPRINTABLE.sub("", text))
    return "\n".join(line.rstrip() for line in text.splitlines() if not _TRAILER.match(line))


def closing_only(asked: str, text: str) -> str:
    """The text, which on a forge then closes no issue whose number is not in ``asked``."""
    numbers = set(re.findall(r"\d+", asked))

    def keyword(found: re.Match[str]) -> str:
        return found[0] if found[2] in numbers else "Refs" if found[1][0].isupper() else "refs"

    return _CLOSES.sub(keyword, text)


def contained(text: str) -> str:
    """An agent's Markdown, which then notifies nobody and hides nothing that comes after it."""

    def as_text(found: re.Match[str]) -> str:
        return found[0] if found[1] else f"`{found[0]}`" if found["mention"] else escape(found[0])

    lines = re.split(r"\r\n?|\n", _UNPRINTABLE.sub("", text))
    tokens = _markdown.parse("\n".join([*lines, "", "What comes after."]))
    blocks = (token.map for token in tokens if token.type in ("fence", "code_block"))
    code = {number for block in blocks if block for number in range(*block)}
    lines = [line if n in code else _ACTIVE.sub(as_text, line) for n, line in enumerate(lines)]
    return "\n".join([*lines, tokens[-1].markup] if tokens[-1].type == "fence" else lines)


def _message(block: str) -> Message | None:
    subject, _, body = harmless(block).strip().partition("\n")
    subject = re.sub(r"^subject: +", "", subject, flags=re.I)
    if len(subject) > MAX_SUBJECT_CHARACTERS or _NO_SUBJECT.match(subject):
        return None
    if len(body) > MAX_BODY_CHARACTERS:
        body = body[:MAX_BODY_CHARACTERS].rsplit(maxsplit=1)[0] + " …"
    return Message(subject, harmless("\n".join(map(_wrapped, body.split("\n")))).strip("\n"))


def _wrapped(line: str) -> str:
    """Indented text, and a line that its author has wrapped a little wider, stay as they are."""
    if len(line) <= 80 or line[0].isspace():
        return line
    return textwrap.fill(
        line,
        LINE_CHARACTERS,
        subsequent_indent="  " if line.startswith(("- ", "* ")) else "",
        break_long_words=False,
        break_on_hyphens=False,
    )
