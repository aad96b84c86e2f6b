"""A token may act under a person's name, so what we post ends in a line that nobody sees.

By it we know our own words, and find out after a crash whether they were posted.
"""

import re
from collections.abc import Iterable

from projects.repository.forge.interface import Comment, Review

_SIGNATURE = re.compile(r"^<!-- agentweaver:(\S+) -->\s*\Z", re.MULTILINE)


def signed(text: str, key: str) -> str:
    return f"{text}\n\n<!-- agentweaver:{key} -->"


def key_of(text: str) -> str:
    """Empty for a person's words, also where they quote ours."""
    found = _SIGNATURE.search(text[-200:].replace("\r", ""))
    return found[1] if found else ""


def is_signed(text: str) -> bool:
    return bool(key_of(text))


def without_signature(text: str) -> str:
    return _SIGNATURE.sub("", text).strip()


def is_posted(key: str, login: str, among: Iterable[Comment | Review]) -> bool:
    """Anyone can copy a signature, so the author counts too."""
    return any(each.author == login and key_of(each.text) == key for each in among)
