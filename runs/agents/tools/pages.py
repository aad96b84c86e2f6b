"""One page of a text that is not in the worktree."""

from collections.abc import Sequence

from runs.agents.tools.base import PAGE_CHARACTERS

ROOM_FOR_NOTES = 200


def numbered_page(lines: Sequence[str], start: int, containing: str = "") -> tuple[str, str]:
    """The lines that fit, and a note if there are none or more."""
    page, size, wanted = [], 0, containing.casefold()
    for number, line in enumerate(lines[start - 1 :], start):
        if wanted in line.casefold():
            page.append(f"{number}\t{line}")
            size += len(page[-1]) + 1
        if size > PAGE_CHARACTERS - ROOM_FOR_NOTES and len(page) > 1:
            going_on = f"\n[It has {len(lines)} lines. Go on with start_line={number}.]"
            return "\n".join(page[:-1]), going_on
    return "\n".join(page), "" if page else f"[No line was found. It has {len(lines)}.]"
