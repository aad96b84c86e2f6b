"""Reading a repository's name or address as people type it."""

import re
from urllib.parse import urlsplit

from projects.base.outbound import url_problem
from projects.refusals import Refusal

GITEA_API = "/api/v1"

_OWNER_AND_NAME = r"(\w[\w.-]{0,99}/(?!\.\.?(?:\.git)?/?$)[\w.-]{1,99}?)(?:\.git)?/?"
_NAME = re.compile(
    r"(?:https?://(?:[^/@\s]*@)?[^/@\s]+/|git@[^:/\s]+:|(?:www\.)?github\.com/)?+"
    + _OWNER_AND_NAME,
    re.ASCII | re.IGNORECASE,
)
_PATH = re.compile(r"((?:/[\w~-][\w.~-]*)*)/" + _OWNER_AND_NAME, re.ASCII)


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
