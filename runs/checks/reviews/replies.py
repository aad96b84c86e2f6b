"""Reading an agent's answers to a reviewer's comments out of its message."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from django.utils import timezone
from markdown_it import MarkdownIt
from markdown_it.token import Token

from runs.checks.reviews.models import Comment
from runs.engine.events import emit, scrub
from runs.wording import excerpt

ANSWER_CHARACTERS = 8000

_markdown = MarkdownIt("commonmark").disable("html_block")
_HEADING = re.compile(r"\W*comment #?(\d{1,9})\b", re.IGNORECASE)


class Replies(NamedTuple):
    answers: dict[int, str]
    """By the comment's number."""
    rest: str


def read_replies(text: str, numbers: Collection[int]) -> Replies:
    """An answer runs from a heading "Comment N" to the next of its rank, or a commit message."""
    lines, tokens = re.split(r"\r\n?|\n", text), _markdown.parse(text)
    answers, end, bounds = {}, len(lines), []
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        if token.map and not token.level and (rank := _rank(token)) is not None:
            named = _HEADING.match(following.content) if rank and following else None
            bounds.append((token.map, rank, int(named[1]) if named else None))
    for index, ((first, body), rank, number) in reversed(list(enumerate(bounds))):
        if number is not None and number in numbers:
            later = (at[0] for at, each, n in bounds[index + 1 :] if each <= rank or n is not None)
            last = next(later, end)
            answers[number] = "\n".join(lines[body:last]).strip()
            lines[first:last] = ["\0"] * (last - first)
    rest = "\n".join(line for line in lines if line != "\0").strip()
    return Replies({number: each for number, each in answers.items() if each}, rest)


def _rank(token: Token) -> int | None:
    if token.type == "heading_open":
        return int(token.tag[1:])
    is_block = token.type == "fence" and token.info.strip().lower() in ("commit", "pull-request")
    return 0 if is_block else None


def record_answers(
    comments: Iterable[Comment], agent_name: str, answers: Mapping[int, str], failure: str = ""
) -> None:
    """With a ``failure``, those that have no answer are given up. The caller holds the run."""
    for comment in comments:
        if not ((answer := answers.get(comment.number, "")) or failure):
            continue
        comment.answer = scrub(excerpt(answer, ANSWER_CHARACTERS))
        comment.failure = "" if answer else scrub(failure)
        comment.agent_name, comment.answered_at = agent_name, timezone.now()
        comment.save()
        emit(
            comment.run,
            "review.comment_answered",
            number=comment.number,
            agentName=agent_name,
            answer=comment.answer,
            failure=comment.failure,
        )
