"""A proposal as a Markdown file: front matter, a body, and perhaps a rationale at the end."""

import re

from memory.decisions.models import InboxEntry
from projects.base import yaml
from projects.base.yaml import reading
from projects.base.yaml.problems import Abandoned, Report
from projects.refusals import Refusal

FOLDER = ".squad/decisions/inbox"
RATIONALE = "**Rationale:**"
MAX_FRONT_MATTER = 2000

_REQUIRED = ("agent", "slug", "type", "title")
_DIALECT = reading.Dialect(fold=str.lower, is_lenient=True)
_SHAPE = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)


def path_of(entry: InboxEntry) -> str:
    return f"{FOLDER}/{entry.slug}.md"


def dump(entry: InboxEntry) -> str:
    values = (entry.agent_name or entry.author, entry.slug, entry.type, entry.title)
    front = dict(zip(_REQUIRED, map(str, values), strict=True))
    header = yaml.dump(front, width=1000)
    tail = f"\n\n{RATIONALE} {entry.rationale}" if entry.rationale else ""
    return f"---\n{header}---\n\n{entry.content}{tail}\n"


def parse(text: str) -> dict[str, str]:
    """The fields of an inbox entry. Whatever else the file claims, such as a status, is ignored."""
    shape = _SHAPE.match(text)
    if shape is None:
        raise _unreadable("It must begin with front matter between two lines of ---.")
    front = _front_matter(shape[1])
    if missing := [name for name in _REQUIRED if not front.get(name)]:
        raise _unreadable(f"Its front matter lacks: {', '.join(missing)}.")
    content, marker, rationale = shape[2].rpartition(f"\n{RATIONALE}")
    return {
        "agent_name": front["agent"],
        "slug": front["slug"],
        "type": front["type"].lower(),
        "title": front["title"],
        "content": (content if marker else shape[2]).strip(),
        "rationale": rationale.strip() if marker else "",
    }


def _front_matter(text: str) -> dict[str, str]:
    if len(text) > MAX_FRONT_MATTER:
        raise _unreadable(f"Its front matter is longer than {MAX_FRONT_MATTER:,} characters.")
    try:
        front = reading.parse(text, Report(), _DIALECT)
    except Abandoned:
        raise _unreadable(
            "Its front matter is not valid YAML. Put quotes round a title that holds a colon."
        ) from None
    pairs = front.pairs if isinstance(front, reading.Mapping) else ()
    return {k.text.lower(): v.text.strip() for k, v in pairs if isinstance(v, reading.Scalar)}


def _unreadable(message: str) -> Refusal:
    return Refusal("invalid_inbox_file", message)
