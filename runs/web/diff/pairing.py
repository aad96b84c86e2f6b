"""Which added line took the place of which removed one, and which of its words differ."""

import re
from bisect import bisect_left
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, takewhile
from operator import eq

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
    pairs = [(-1, -1), (len(old), len(new))]
    for *_, i, j in sorted(candidates):
        at = bisect_left(pairs, (i, j))
        (a, b), (c, d) = pairs[at - 1], pairs[at]
        if a < i < c and b < j < d:
            pairs.insert(at, (i, j))
    return pairs[1:-1]


def stretches(
    old: Sequence[Hashable], new: Sequence[Hashable]
) -> Iterator[tuple[bool, slice, slice]]:
    """Both sequences from start to end, in stretches that are the same or are not."""
    start = _alike_at_start(old, new)
    end = _alike_at_start(old[start:][::-1], new[start:][::-1])
    olds, news = old[start : len(old) - end], new[start : len(new) - end]
    yield True, slice(0, start), slice(0, start)
    if max(len(olds), len(news)) > MAX_COMPARED_WORDS:
        yield False, slice(start, start + len(olds)), slice(start, start + len(news))
    else:
        for tag, a, b, c, d in SequenceMatcher(None, olds, news).get_opcodes():
            yield tag == "equal", slice(start + a, start + b), slice(start + c, start + d)
    yield True, slice(len(old) - end, len(old)), slice(len(new) - end, len(new))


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


def _alike_at_start(old: Sequence[Hashable], new: Sequence[Hashable]) -> int:
    return sum(takewhile(bool, map(eq, old, new)))


def _near(position: int, olds: int, news: int) -> set[int]:
    """Counted from the first of both sides, and from the last."""
    centres = (position, position + news - olds)
    reach = range(-FARTHEST_PARTNER, FARTHEST_PARTNER + 1)
    return {centre + step for centre in centres for step in reach if 0 <= centre + step < news}


def _likeness(old: set[str], new: set[str]) -> float:
    whole = sum(map(len, old)) + sum(map(len, new))
    return 2 * sum(map(len, old & new)) / whole if whole else 0
