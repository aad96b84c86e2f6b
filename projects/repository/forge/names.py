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
_ALONE = re.compile(r"\W*(address: *)?\0\S*\W*", re.IGNORECASE)
_TO_RESOLVE = re.compile(
    r"\b(close[sd]?|fix(e[sd])?|resolve[sd]?|implements?)( issue)?:?[ <(]*\0", re.IGNORECASE
)
_NEGATED = re.compile(r"(\b(not|never|without|no need)|n['\u2019]t)\b[^.;\0]*\0", re.IGNORECASE)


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
        before = text[max(match.start() - 200, 0) : match.start()].rpartition("\n")[2]
        line = before + "\0" + text[match.end() : match.end() + 200].partition("\n")[0]
        is_asked = _TO_RESOLVE.search(line) and not _NEGATED.search(line)
        number, is_subject = int(match[2]), bool(is_asked or _ALONE.fullmatch(line))
        if is_subject or number not in found:
            found[number] = Reference(number, match[1].lower() != "issues", is_subject)
    return list(found.values())


def pull_request_in(text: str, connection: Connection, *, by_number: bool) -> int | None:
    """By its address or as owner/name#12. With ``by_number``, also as #12."""
    named = [each for each in references_in(text, connection) if each.is_pull]
    if named:
        return max(named, key=lambda each: each.is_subject).number
    # Beside another repository's address, a bare number may well be one of that repository's.
    prefix = re.escape(connection.repository) + "|" * (by_number and "/pull" not in text)
    found = re.search(rf"(?<![\w/.-])(?:{prefix})#([1-9][0-9]{{0,8}})\b", text, re.IGNORECASE)
    return int(found[1]) if found else None
