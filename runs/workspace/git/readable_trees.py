"""Two trees with their filtered files as a person sees them, for as long as they are compared."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from projects.repository.git import Repository
from projects.repository.git.command import printable
from projects.repository.git.objects import writing_to
from runs.workspace.git.checking_out import Folder
from runs.workspace.git.filters import by_filter, encrypts
from runs.workspace.git.trees import entry_changes


class Trees(NamedTuple):
    old: str
    new: str
    environment: dict[str, str]
    """The variables under which git finds them."""


@contextmanager
def readable_trees(
    repository: Repository, old: str, new: str, *, only: str | None, decrypt: bool
) -> Iterator[Trees]:
    """What a filter reveals is stored in a temporary folder, and never in the repository."""
    before, after = _filtered(repository.path, old, new)
    if only is not None:  # With the deleted files, of which it may be a rename.
        others = {path for path in after if printable(path) != only}
        before, after = ({p: side[p] for p in side.keys() - others} for side in (before, after))
    sides = [
        {path: name for path, name in side.items() if decrypt or not encrypts(name)}
        for side in (before, after)
    ]
    if not any(sides):
        yield Trees(old, new, {})
        return
    with TemporaryDirectory(prefix="agentweaver-") as scratch:
        Path(scratch, "objects").mkdir()
        environment = writing_to(Path(scratch, "objects"), repository)
        trees = []
        for tree, filters in zip((old, new), sides, strict=True):
            with indexed(repository, tree) as folder:
                git = replace(folder.git, settings={**folder.git.settings, "core.compression": "0"})
                contents = replace(folder.contents, git=git.with_environment(**environment))
                for name, paths in by_filter(filters, filters).items():
                    folder.filters.smudge(name, paths)
                contents.unstage(list(filters))  # Or git takes them to be up to date.
                contents.stage(list(filters))
                trees.append(contents.git.text("write-tree"))
        yield Trees(trees[0], trees[1], environment)


@lru_cache(maxsize=256)
def _filtered(checkout: Path, old: str, new: str) -> tuple[dict[str, str], dict[str, str]]:
    """On each side, the changed files that have a filter."""
    repository = Repository(checkout)
    if not (changes := entry_changes(repository, old, new)):
        return {}, {}
    with indexed(repository, new) as folder:
        filters = folder.filters.saved(changes)
    return (
        {p: name for p, name in filters.items() if (changes[p].old or "").startswith("100")},
        {p: name for p, name in filters.items() if (changes[p].new or "").startswith("100")},
    )


@contextmanager
def indexed(repository: Repository, tree: str) -> Iterator[Folder]:
    """An empty folder, whose index holds the tree."""
    with TemporaryDirectory(prefix="agentweaver-") as scratch:
        Path(scratch, "files").mkdir()
        folder = Folder.at(Path(scratch, "files"), repository, Path(scratch, "index"))
        folder.git.run("read-tree", tree)
        yield folder
