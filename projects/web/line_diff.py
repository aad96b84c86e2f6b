"""The lines in which two texts differ, for a page to show."""

from difflib import SequenceMatcher
from typing import NamedTuple

# Comparing takes quadratic time at worst.
MAX_COMPARED_LINES = 6000


class Line(NamedTuple):
    kind: str
    old: int | None
    new: int | None
    text: str


def hunks_between(old: list[str], new: list[str]) -> list[list[Line]]:
    """A text too long to compare is shown as replaced whole."""
    groups = [[("replace", 0, len(old), 0, len(new))]]
    if max(len(old), len(new)) <= MAX_COMPARED_LINES:
        groups = [[*group] for group in SequenceMatcher(None, old, new).get_grouped_opcodes()]
    hunks = []
    for group in groups:
        lines = []
        for tag, old_start, old_end, new_start, new_end in group:
            olds, news = range(old_start, old_end), range(new_start, new_end)
            if tag == "equal":
                lines += [Line("", a + 1, b + 1, old[a]) for a, b in zip(olds, news, strict=True)]
            else:
                lines += [Line("removed", a + 1, None, old[a]) for a in olds]
                lines += [Line("added", None, b + 1, new[b]) for b in news]
        hunks.append(lines)
    return hunks
