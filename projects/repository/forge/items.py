"""An issue or pull request with its discussion, as bounded plain text."""

from collections.abc import Callable, Sequence

from projects.repository.forge.connecting import forge_of
from projects.repository.forge.interface import Comment, File, Item, Pull, Review
from projects.repository.forge.models import Connection

MAX_ENTRIES = 200
BODY_CHARACTERS = 20_000
ENTRY_CHARACTERS = 4000
SECTION_CHARACTERS = 40_000


def read_item(
    connection: Connection,
    number: int,
    *,
    with_files: bool = True,
    is_heard: Callable[[str], bool] = lambda login: True,
) -> str:
    forge = forge_of(connection)
    item = forge.item(number)
    comments = [each for each in forge.comments(number, MAX_ENTRIES + 1) if is_heard(each.author)]
    parts = [
        _heading(connection, item, forge.pull(number) if item.is_pull else None),
        _cut(item.body or "(No description.)", BODY_CHARACTERS),
        _section("Comments", [*map(_comment, comments)]),
    ]
    if item.is_pull:
        reviews = [each for each in forge.reviews(number) if is_heard(each.author)]
        parts += [
            _section("Reviews", [*map(_review, reviews)]),
            _section("Comments on lines", [_comment(c) for r in reviews for c in r.comments]),
        ]
    if item.is_pull and with_files:
        parts.append(_section("Changed files", [*map(_file, forge.files(number, MAX_ENTRIES + 1))]))
    return "\n\n".join(filter(None, parts))


def _heading(connection: Connection, item: Item, pull: Pull | None) -> str:
    state = pull.state if pull else "open" if item.is_open else "closed"
    lines = [
        f"# {'Pull request' if pull else 'Issue'} {item.number}: {item.title}",
        connection.page_of(item.number, is_pull=item.is_pull),
        f"State: {state}. Opened by {_author(item)}.",
    ]
    if item.labels:
        lines.append(f"Labels: {', '.join(item.labels)}")
    if pull:
        lines.append(f"From {pull.head_label} into {pull.base}.")
    return "\n".join(lines)


def _section(title: str, entries: Sequence[str]) -> str:
    shown, room = [], SECTION_CHARACTERS
    for entry in entries[:MAX_ENTRIES]:
        text = _cut(entry, ENTRY_CHARACTERS)
        if (room := room - len(text)) < 0:
            break
        shown.append(text)
    if len(shown) < len(entries):
        shown.append(f"[Only the first {len(shown)} are shown.]")
    return "\n\n".join([f"## {title}", *shown]) if shown else ""


def _comment(comment: Comment) -> str:
    place = f", on {at.path}, line {at.line or '?'}" if (at := comment.place) else ""
    return f"### {_author(comment)}{place}\n{comment.text}"


def _review(review: Review) -> str:
    return f"### {_author(review)}, {review.state}\n{review.text}"


def _file(file: File) -> str:
    return f"### {file.path} ({file.status}, +{file.added} -{file.removed})\n{file.patch}"


def _author(entry: Item | Comment | Review) -> str:
    login = entry.author or "a deleted user"
    return f"{login} ({entry.standing})" if entry.standing else login


def _cut(text: str, limit: int) -> str:
    return (
        text if len(text) <= limit else f"{text[:limit]}\n[{len(text) - limit:,} more characters.]"
    )
