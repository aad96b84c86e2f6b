"""The path patterns of ``writes``. They start at the repository's root, and letter case counts."""

from collections.abc import Iterable
from fnmatch import fnmatchcase


def covers(patterns: Iterable[str], path: str) -> bool:
    """Whether any pattern names this file, or a directory above it."""
    names = path.split("/")
    return any(_matches(pattern, names) for pattern in patterns)


def _matches(pattern: str, names: list[str]) -> bool:
    parts = pattern.removesuffix("/").split("/")
    depths = {0}
    for part in parts:
        if part == "**":
            depths = set(range(min(depths), len(names) + 1))
        else:
            # Brackets are literal, for directories such as app/[id].
            wanted = part.replace("[", "[[]")
            depths = {n + 1 for n in depths if n < len(names) and fnmatchcase(names[n], wanted)}
        if not depths:
            return False
    if pattern.endswith("/"):
        return min(depths) < len(names)
    # `*.md` is about files: it does not open up a directory that is named like one.
    return len(names) in depths or not {"*", "?"} & set(parts[-1])
