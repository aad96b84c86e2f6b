"""Ids for what a converted file does not name."""

import re
from collections.abc import Collection
from unicodedata import combining, normalize


def id_of(name: str) -> str:
    unaccented = "".join(each for each in normalize("NFKD", name) if not combining(each))
    return "-".join(re.findall(r"[a-z0-9]+", unaccented.lower()))[:80] or "flow"


def unused_id(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "-end"
    return name
