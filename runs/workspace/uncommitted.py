"""A person's uncommitted work as a commit, made without writing to their files or their index.

The commit has the shape of a stash: its tree holds the files, its first parent is the commit under
them, and its second holds what was staged. So `git stash branch` brings the work back.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from projects.refusals import Conflict
from projects.repository.git import Repository
from projects.repository.git.command import join_records, printable
from runs.wording import first_few
from runs.workspace.files import is_stored_as_file
from runs.workspace.git.contents import SUBMODULE_MODE
from runs.workspace.git.filters import filter_rules
from runs.workspace.git.merging import MergedTree, carry_change
from runs.workspace.git.staging import ATTRIBUTES, MOST_ADDED_BYTES, SMALLEST_FILE_BYTES
from runs.workspace.git.trees import entry_changes, listing


@dataclass
class Survey:
    """What `git status` lists, by what is to be done with it."""

    staged: dict[str, str] = field(default_factory=dict)
    """The index's entry, as "MODE OBJECT", with a mode of zeros for a deletion."""
    written: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)

    @property
    def paths(self) -> list[str]:
        return sorted({*self.staged, *self.written, *self.deleted})


class Edit(NamedTuple):
    """One path when the work was taken. Each is "MODE OBJECT", or None where it was absent."""

    committed: str | None
    staged: str | None
    file: str | None


def survey(repository: Repository, leaves_out: Callable[[str, bool], bool]) -> Survey:
    """``leaves_out`` is asked about each path, and told whether it has new content."""
    found, gone = Survey(), {}
    options = ("--porcelain=v2", "-z", "--no-renames", "-uall", "--no-ahead-behind")
    for record in repository.git.records("status", *options):
        if record.startswith("u "):
            path = printable(record.split(" ", 10)[-1])
            raise Conflict("uncommitted_conflict", f"{path} is in conflict. Resolve that first.")
        if record.startswith("? "):
            path = record[2:]  # Git lists a nested repository as a folder.
            is_left_out = path.endswith("/") or leaves_out(path, True)
            (found.left_out if is_left_out else found.written).append(path)
        elif record.startswith("1 "):
            _, states, _, *modes, committed, staged, path = record.split(" ", 8)
            index, file = states[0], states[1]
            if SUBMODULE_MODE in modes or leaves_out(path, bool(states.strip(".D"))):
                found.left_out.append(path)
                continue
            if index != ".":
                found.staged[path] = f"{modes[1]} {staged}"
            if file != ".":
                (found.deleted if file == "D" else found.written).append(path)
            if "D" in states:
                gone[path] = committed
    if gone:
        _leave_out_renames(repository, found, gone)
    return found


def _leave_out_renames(repository: Repository, found: Survey, gone: dict[str, str]) -> None:
    """A file whose new name is left out must keep its old one, or it would land as deleted."""
    files = [p for p in found.left_out if p not in gone and (repository.path / p).is_file()]
    lines = "".join(f"{path}\n" for path in files if path.isprintable() and path[0] != '"')
    blobs = repository.git.text("hash-object", "--stdin-paths", stdin=lines.encode()).split()
    for path in (path for path, blob in gone.items() if blob in blobs):
        found.staged.pop(path, None)
        found.deleted = [each for each in found.deleted if each != path]
        found.left_out.append(path)


def take(repository: Repository, tip: str, found: Survey) -> str:
    """Empty if the files are as ``tip`` has them."""
    _require_room(repository.path, found.paths)
    _require_same_filters(repository, tip, found.paths)
    with TemporaryDirectory() as scratch:
        settings = {"core.safecrlf": "false", "core.splitIndex": "false"}
        git = repository.git.with_environment(GIT_INDEX_FILE=str(Path(scratch, "index")))
        git = replace(git, settings=settings)
        git.run("read-tree", tip)
        entries = join_records(f"{entry}\t{path}" for path, entry in found.staged.items())
        git.run("update-index", "-z", "--index-info", stdin=entries)
        staged = git.text("write-tree")
        git.run(
            "update-index", "--force-remove", "-z", "--stdin", stdin=join_records(found.deleted)
        )
        adding = ("--add", "--remove", "--replace", "-z", "--stdin")
        git.run("update-index", *adding, stdin=join_records(found.written))
        tree = git.text("write-tree")
    if tree == repository.tree_of_tip(tip):
        return ""
    index = repository.commit_tree(staged, [tip], "What was staged")
    return repository.commit_tree(tree, [tip, index], "Uncommitted work")


def edits_in(repository: Repository, work: str) -> dict[str, Edit]:
    """None of them, if there is no such commit."""
    index = work and repository.git.optional("rev-parse", "-q", "--verify", f"{work}^2")
    if not index:
        return {}
    staged = listing(repository.path, index)
    changes = entry_changes(repository, f"{work}^", work)
    return {path: Edit(old, staged.get(path), new) for path, (old, new) in changes.items()}


def put_onto(repository: Repository, work: str, tip: str) -> tuple[str, str]:
    """A commit and its tree, with the same edits on a branch that may have moved since."""
    if repository.resolve(f"{work}^") == tip:
        merged = MergedTree(repository.tree_of(work), [], "")
    else:
        merged = carry_change(repository, f"{work}^", work, onto=tip)
    if merged.conflicts:
        raise Conflict(
            "uncommitted_conflict",
            "The uncommitted work that the run began with conflicts with the branch as it is now, "
            f"in {first_few(merged.conflicts, 10)}. Bring the checkout up to date, "
            "and start a new run.",
        )
    if merged.tree == repository.tree_of(tip):
        return tip, merged.tree
    return repository.commit_tree(merged.tree, [tip], "Uncommitted work"), merged.tree


def _require_room(checkout: Path, paths: Collection[str]) -> None:
    present = (path for path in paths if is_stored_as_file(checkout, path))
    sizes = {p: max((checkout / p).lstat().st_size, SMALLEST_FILE_BYTES) for p in present}
    if sum(sizes.values()) > MOST_ADDED_BYTES:
        largest = [printable(path) for path in sorted(sizes, key=sizes.__getitem__, reverse=True)]
        raise Conflict(
            "uncommitted_too_large",
            f"The uncommitted files take more than {MOST_ADDED_BYTES / 1e6:g} MB: "
            f"{first_few(largest, 3)}. List what is generated or downloaded in .gitignore.",
        )


def _require_same_filters(repository: Repository, tip: str, paths: Collection[str]) -> None:
    """A run stores files as the branch asks, so one that is meant to be encrypted would not be."""
    for path in paths:
        if path.rpartition("/")[2].lower() == ATTRIBUTES:
            saved = repository.git.run("cat-file", "blob", f"{tip}:{path}", accept=(0, 128)).stdout
            file = repository.path / path
            written = file.read_bytes() if file.is_file() and not file.is_symlink() else b""
            if filter_rules(written) != filter_rules(saved):
                raise Conflict(
                    "uncommitted_filters",
                    f"{printable(path)} changes which files go through a git filter. "
                    "Commit that first.",
                )
