"""Which added line took the place of which removed one, and which of its words differ."""

import re
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate

# Comparing takes quadratic time, so it looks only so far, and at texts of so many words.
FARTHEST_PARTNER = 12
MAX_COMPARED_WORDS = 2000
LEAST_LIKENESS = 0.4

# Chinese, Japanese and Thai put no spaces between words, so each character stands alone.
WORD = re.compile(r"[^\W\u0e00-\u0e7f\u3040-\u9fff]+|\s+|.", re.DOTALL)


def pairs_among(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The positions of texts that are alike, in order. The most alike are paired first."""
    olds, news = ([set(WORD.findall(text)) for text in side] for side in (old, new))
    candidates = [
        (-likeness, abs(i - j), i, j)
        for i, words in enumerate(olds)
        for j in _near(i, len(old), len(new))
        if (likeness := _likeness(words, news[j])) >= LEAST_LIKENESS
    ]
    pairs: dict[int, int] = {}
    for *_, i, j in sorted(candidates):
        if i not in pairs and all((i - a) * (j - b) > 0 for a, b in pairs.items()):
            pairs[i] = j
    return sorted(pairs.items())


def stretches(
    old: Sequence[Hashable], new: Sequence[Hashable]
) -> Iterator[tuple[bool, slice, slice]]:
    """Both sequences from start to end, in stretches that are the same or are not."""
    if max(len(old), len(new)) > MAX_COMPARED_WORDS:
        yield old == new, slice(0, len(old)), slice(0, len(new))
        return
    for tag, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes():
        yield tag == "equal", slice(a, b), slice(c, d)


def differences(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[slice, slice]]:
    """Where two lists of words differ. One word or space between two edits joins them."""
    found: list[tuple[slice, slice]] = []
    for is_same, before, after in stretches(old, new):
        if is_same:
            continue
        if found and before.start - found[-1][0].stop == 1:
            earlier = found.pop()
            before, after = (
                slice(earlier[0].start, before.stop),
                slice(earlier[1].start, after.stop),
            )
        found.append((before, after))
    return found


def edits_between(old: str, new: str) -> tuple[list[range], list[range]]:
    """The characters that differ, in each of two lines."""
    words = WORD.findall(old), WORD.findall(new)
    olds, news = (list(accumulate(map(len, side), initial=0)) for side in words)
    found = differences(*words)
    return (
        [range(olds[each.start], olds[each.stop]) for each, _ in found],
        [range(news[each.start], news[each.stop]) for _, each in found],
    )


def _near(position: int, olds: int, news: int) -> set[int]:
    """Counted from the first of both sides, and from the last."""
    centres = (position, position + news - olds)
    reach = range(-FARTHEST_PARTNER, FARTHEST_PARTNER + 1)
    return {centre + step for centre in centres for step in reach if 0 <= centre + step < news}


def _likeness(old: set[str], new: set[str]) -> float:
    whole = sum(map(len, old)) + sum(map(len, new))
    return 2 * sum(map(len, old & new)) / whole if whole else 0
