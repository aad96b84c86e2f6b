"""Which of the repository's issues and pull requests a text names by their addresses."""

import re
from typing import NamedTuple

from projects.repository.forge.models import Connection

_BEFORE_WORK = re.compile(
    r"(\W*(address:)?|.*\b(close|fix|resolve|implement)( issue)?:?)[ <(]*", re.I
)


class Reference(NamedTuple):
    number: int
    is_pull: bool
    is_subject: bool
    """The text is about it, and does not only mention it."""


def references_in(text: str, connection: Connection) -> list[Reference]:
    page = re.escape(connection.html_url)
    found: dict[int, Reference] = {}
    for match in re.finditer(rf"{page}/(issues|pulls?)/([1-9][0-9]{{0,8}})\b", text, re.I):
        number, before = int(match[2]), text[max(match.start() - 80, 0) : match.start()]
        is_subject = bool(_BEFORE_WORK.fullmatch(before.rpartition("\n")[2]))
        if is_subject or number not in found:
            found[number] = Reference(number, match[1].lower() != "issues", is_subject)
    return list(found.values())
