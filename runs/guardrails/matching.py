"""Finding a guardrail's matches in any JSON value, and putting a mark in their place."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from projects.settings.destructive import compile_pattern
from runs.guardrails.models import Guardrail

MAX_MATCHES = 10_000
MARK_OPENING = "[redacted: "


def mark_of(slug: str) -> str:
    return f"{MARK_OPENING}{slug}]"


def redact(value: Any, guardrails: Sequence[Guardrail], counts: Counter[str]) -> Any:
    """The value without its matches, which are added to ``counts`` under each guardrail's id."""
    match value:
        case dict():
            return dict(redact(list(value.items()), guardrails, counts))
        case list() | tuple():
            return [redact(item, guardrails, counts) for item in value]
        case bool() | None:
            return value
    text = str(value).encode(errors="replace")
    # All are sought in the original, so that one mark cannot hide another's match.
    found = sorted((*span, each.slug) for each in guardrails for span in _spans(each, text))
    pieces, position = [], 0
    for start, end, slug in found:
        counts[slug] += 1
        if start >= position:
            pieces += [text[position:start], mark_of(slug).encode()]
        position = max(position, end)
    return b"".join([*pieces, text[position:]]).decode(errors="replace") if found else value


def _spans(guardrail: Guardrail, text: bytes) -> Iterator[tuple[int, int]]:
    exceptions = [compile_pattern(pattern) for pattern in guardrail.exceptions]
    for pattern in guardrail.patterns:
        for number, match in enumerate(compile_pattern(f"(?m){pattern}").finditer(text)):
            if number == MAX_MATCHES:  # What is not examined is not let through.
                yield match.start(), len(text)
                break
            if match[0] and not any(each.search(match[0]) for each in exceptions):
                yield match.span()
