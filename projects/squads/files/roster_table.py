"""The tables of ``.squad/team.md``, and the role that a row's title stands for."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from django.utils.text import slugify
from markdown_it import MarkdownIt
from markdown_it.token import Token

from projects.squads import catalog
from projects.squads.definitions import RoleDefinition, is_reserved
from projects.squads.models import MAX_TITLE_LENGTH, Tier

NAME_COLUMNS = ("name", "agent", "member")
# Workflows ask for roles by id, so the words of a title lead to the catalog's ids.
USUAL_WORDS = {
    "backend-engineer": r"back-?end",
    "frontend-engineer": r"front-?end",
    "qa-engineer": r"qa|tester|test|testing|quality",
    "lead-architect": r"lead|architect",
    "devops-engineer": r"devops|ci-cd|infra|infrastructure|sre",
    "security-engineer": r"security",
    "docs-writer": r"docs|documentation|tech(nical)?-writer|devrel",
    "lead-pm": r"pm|product-(manager|owner)",
    "ux-designer": r"ux|designer",
}

Row = dict[str, str]
"""By lower-case column name, with the heading above the table as ``#``."""


def member_rows(text: str) -> Iterator[Row]:
    """The rows of each table that has names and roles."""
    for row in _rows(text):
        name = next((row[column] for column in NAME_COLUMNS if column in row), "")
        if name and "role" in row:
            yield row | {"name": name}


def roles_of(rows: list[Row]) -> list[RoleDefinition]:
    """Each with a stock charter. A title that only resembles a role gets it if nobody has it."""
    ids = [row.get("role id", "").lower() or _catalog_id(row["role"]) for row in rows]
    for index, row in enumerate(rows):
        if not ids[index]:
            guess = _resembled_id(row["role"])
            ids[index] = guess if guess and guess not in ids else own_id(row["role"])
    return list(map(_role, rows, ids))


def own_id(title: str) -> str:
    slug = slugify(title.replace("/", " "))[:90]
    return f"{slug}-role".lstrip("-") if not slug or is_reserved(slug) else slug


def _catalog_id(title: str) -> str:
    roles = catalog.castable_roles().values()
    return next((role.id for role in roles if slugify(title) in (role.id, slugify(role.title))), "")


def _resembled_id(title: str) -> str:
    """The first such word decides: a Security Lead is for security."""
    words = "-".join(re.findall(r"\w+", title.casefold()))
    found = [
        (match.start(), role_id)
        for role_id, pattern in USUAL_WORDS.items()
        if (match := re.search(rf"\b({pattern})\b", words))
    ]
    return min(found)[1] if found else ""


def _role(row: Row, role_id: str) -> RoleDefinition:
    title = row["role"][:MAX_TITLE_LENGTH].strip() or "Team member"
    if role_id in catalog.castable_roles():
        role = replace(RoleDefinition.from_catalog(role_id), title=title)
    else:
        role = RoleDefinition(role_id, title, charter=f"# {title}\n\nYou are the team's {title}.\n")
    tier = row.get("tier", "").lower()
    return replace(role, tier=tier) if tier in Tier.values else role


def _rows(text: str) -> Iterator[Row]:
    heading = ""
    columns: list[str] = []
    cells: list[str] = []
    tokens = MarkdownIt("commonmark").enable("table").parse(text)
    for token, following in pairwise(tokens):
        match token.type:
            case "heading_open":
                heading = _plain(following)
            case "table_open":
                columns = []
            case "th_open":
                columns.append(_plain(following).casefold())
            case "td_open":
                cells.append(_plain(following))
            case "tr_close" if cells:
                yield {**dict(zip(columns, cells, strict=True)), "#": heading}
                cells = []


def _plain(inline: Token) -> str:
    """Without what cannot be printed, such as the joiner inside an emoji."""
    parts = [part.content for part in inline.children or () if part.type in ("text", "code_inline")]
    return " ".join("".join(filter(str.isprintable, word)) for word in "".join(parts).split())
