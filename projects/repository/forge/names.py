"""Reading a repository's name, and the addresses of it and its issues, as people type them."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from projects.base.outbound import url_problem
from projects.refusals import Refusal
from projects.repository.forge.models import Connection

GITEA_API = "/api/v1"

_OWNER_AND_NAME = r"(\w[\w.-]{0,99}/(?!\.\.?(?:\.git)?/?$)[\w.-]{1,99}?)(?:\.git)?/?"
_NAME = re.compile(
    r"(?:https?://(?:[^/@\s]*@)?[^/@\s]+/|git@[^:/\s]+:|(?:www\.)?github\.com/)?+"
    + _OWNER_AND_NAME,
    re.ASCII | re.IGNORECASE,
)
_PATH = re.compile(r"((?:/[\w~-][\w.~-]*)*)/" + _OWNER_AND_NAME, re.ASCII)
_BEFORE_WORK = re.compile(
    r"(\W*(address:)?|.*\b(close|fix|resolve|implement)( issue)?:?)[ <(]*", re.I
)


def full_name(text: str) -> str:
    """``owner/name``, from itself or from a repository's address."""
    if match := _NAME.fullmatch(text.strip()):
        return match[1]
    raise Refusal("invalid_repository", "Name the repository as owner/name.", field="repository")


def gitea_address(text: str) -> tuple[str, str]:
    """The API's address and ``owner/name``. The server may stand under a path."""
    text = text.strip()
    if not url_problem(text) and len(text) <= 450:
        parts = urlsplit(text)
        if match := _PATH.fullmatch(parts.path):
            return f"{parts.scheme}://{parts.netloc.lower()}{match[1]}{GITEA_API}", match[2]
    message = "Give the repository's web address, such as https://git.example.com/owner/name."
    raise Refusal("invalid_repository", message, field="repository")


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
