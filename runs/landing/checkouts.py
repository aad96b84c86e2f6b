"""Bringing a checkout along when its branch moves, without touching uncommitted work."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from projects.base.faults import FaultPoint
from projects.repository.files import replace_file
from projects.repository.git import Git, Repository
from projects.repository.git.command import join_records
from projects.repository.git.credentials import for_checking_out
from runs.workspace.files import is_stored_as_file
from runs.workspace.git.contents import SUBMODULE_MODE, guarded_git
from runs.workspace.git.trees import Change
from runs.workspace.uncommitted import Edit
from runs.workspace.worktree import LOCK, READY, linked_worktrees

LOCK_CONTENT = b"Agentweaver is landing a change.\n"
BLOCK_BYTES = 4096
OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
# What `git add --intent-to-add` stages, under SHA-1 and SHA-256.
EMPTY_BLOBS = tuple(hashlib.new(name, b"blob 0\0").hexdigest() for name in ("sha1", "sha256"))

Taken = Mapping[str, str | None]
"""Uncommitted files that a change has taken in, each as it was then."""


class CheckoutBusy(Exception):
    """Git is in the middle of something in this checkout."""


def checkouts_of(repository: Repository, branch: str) -> list["Checkout"]:
    """Every checkout that is on the branch, or that is rebasing it."""
    ref = f"refs/heads/{branch}"
    return [checkout for checkout, refs in _checkouts(repository) if ref in refs]


def all_checkouts(repository: Repository) -> list["Checkout"]:
    return [checkout for checkout, _ in _checkouts(repository)]


def _checkouts(repository: Repository) -> Iterator[tuple["Checkout", list[str]]]:
    common = repository.git_directory
    linked = linked_worktrees(repository)
    listing = repository.git.text("worktree", "list", "--porcelain", "-z")
    for position, entry in enumerate(listing.removesuffix("\0\0").split("\0\0")):
        first, *attributes = entry.split("\0")
        path = Path(first.removeprefix("worktree "))
        git_directory = linked.get(path) if position else common
        if position == 0 and repository.path not in linked:
            path = repository.path  # Git misreports it when the git directory lies elsewhere.
        if git_directory is None or not path.is_dir():
            continue
        rebasing = [name.read_text().strip() for name in git_directory.glob("rebase-*/head-name")]
        on = [each.removeprefix("branch ") for each in attributes if each.startswith("branch ")]
        yield Checkout(path.resolve(), git_directory), on + rebasing


@dataclass(frozen=True)
class Checkout:
    """Work happens on a draft of the index, under a lock that we can tell from the user's own."""

    path: Path
    git_directory: Path

    @property
    def _lock(self) -> Path:
        return self.git_directory / "index.lock"

    @property
    def _draft(self) -> Path:
        return self.git_directory / "agentweaver-index"

    @property
    def _marker(self) -> Path:
        """Lists what a landing writes here, from its first file until the branch has moved."""
        return self.git_directory / "agentweaver-landing.json"

    @contextmanager
    def locked(self) -> Iterator[None]:
        for marker, operation in OPERATIONS.items():
            if (self.git_directory / marker).exists():
                raise CheckoutBusy(
                    f"A {operation} is in progress in {self.path}. "
                    "Finish or abort it, then try again."
                )
        try:
            self._lock.touch(exist_ok=False)
        except FileExistsError:
            raise CheckoutBusy(
                f"Another git command is running in {self.path}. "
                f"If none is, delete {self._lock}. Then try again."
            ) from None
        try:
            self._lock.write_bytes(LOCK_CONTENT)
            self._discard_drafts()
            if (self.git_directory / "index").exists():
                # With its time, by which git knows which entries it must check again.
                shutil.copy2(self.git_directory / "index", self._draft)
            FaultPoint.CHECKOUT_LOCKED.reach()
            yield
        finally:
            self._unlock()

    def find_taken(self, changes: Mapping[str, Change], edits: Mapping[str, Edit]) -> Taken:
        """Which of the `edits` that the change began with are still here. The draft stages them.

        A file that is as it was taken may be replaced, since a commit keeps it. One that the
        change leaves as it was taken need not be written, so whatever was done to it since stays.
        """
        edits = {p: e for p, e in edits.items() if p in changes and changes[p].old == e.committed}
        if not edits:
            return {}
        git = self._git(self._draft)
        staged, _, unmerged = _read_index(git)
        on_disk = self._hash_files({path: changes[path] for path in edits})
        taken, entries = {}, {}
        for path in edits.keys() - unmerged:
            edit, entry, found = edits[path], staged.get(path), on_disk.get(path)
            is_staged_since = entry not in edit and not (entry or "").endswith(EMPTY_BLOBS)
            is_discarded = found == edit.committed and entry == edit.committed
            if edit.file == changes[path].new and not is_discarded:
                taken[path] = edit.file
                entries[path] = entry if is_staged_since else edit.file
            elif found == edit.file and not is_staged_since:
                taken[path] = entries[path] = edit.file
        _write_entries(git, entries)
        return taken

    def overlap(self, changes: Mapping[str, Change], taken: Taken) -> list[str]:
        """The uncommitted work that `changes` would destroy.

        A file that already has its new content is no obstacle, and is staged in the draft.
        """
        git = self._git(self._draft)
        staged, sparse, blocked = _read_index(git)
        changes = _beyond(taken, changes)
        pending = {
            path: change for path, change in changes.items() if staged.get(path) != change.new
        }
        on_disk = self._hash_files(pending)
        arrived = {}
        for path, (old, new) in pending.items():
            found = on_disk.get(path)
            may_be_absent = path in sparse or (old or "").startswith(SUBMODULE_MODE)
            if staged.get(path) != old:
                blocked.add(path)
            elif found == new:
                arrived[path] = new
            elif found != old and not (found is None and may_be_absent):
                blocked.add(path)
        added = {path for path, change in pending.items() if change.new and not change.old}
        blocked |= (self._obstacles(added, changes) | _clashes(added, staged)) - changes.keys()
        if not blocked:
            _write_entries(git, arrived)
        return sorted(blocked)

    def unwritable(self, changes: Mapping[str, Change]) -> list[str]:
        """Changed paths in directories that we may not write, where git would stop half way."""
        return [
            path
            for path in changes
            if not os.access(next(filter(os.path.isdir, (self.path / path).parents)), os.W_OK)
        ]

    def advance(self, old: str, new: str, changes: Mapping[str, Change], taken: Taken) -> None:
        """Take the files and the index from one commit to the other, once `overlap` found none.

        Until `settle` is called, `take_back` undoes it.
        """
        before = _read_index(self._git(self.git_directory / "index"))[0]
        staged = _read_index(self._git(self._draft))[0]
        arrived = {p: change.new for p, change in changes.items() if staged.get(p) == change.new}
        ours = {
            "staged": {p: change for p, change in changes.items() if before.get(p) != change.new},
            "written": sorted(_beyond(taken, changes).keys() - arrived.keys()),
            "taken": {path: (before.get(path), file) for path, file in taken.items()},
        }
        replace_file(self._marker, json.dumps(ours).encode())
        # Start from a tree that has these: git balks at a directory that is already a file.
        self._switch(self._tree_with(old, {**taken, **arrived}), new)
        FaultPoint.CHECKOUT_ADVANCED.reach()

    def settle(self) -> None:
        self._marker.unlink(missing_ok=True)

    def take_back(self) -> None:
        """Undo what an interrupted landing left. Call this with the repository locked.

        What the user has edited, staged or committed since is theirs, and stays. So does a change
        that did land, since that is committed too.
        """
        self._clear_abandoned_lock()
        if self._marker.exists():
            with self.locked():
                ours = json.loads(self._marker.read_bytes())
                changes = {path: Change(*change) for path, change in ours["staged"].items()}
                self._undo(changes, set(ours["written"]), ours.get("taken", {}))
                self.settle()

    def _undo(
        self,
        changes: Mapping[str, Change],
        written: set[str],
        taken: Mapping[str, tuple[str | None, str | None]],
    ) -> None:
        """`taken` has the entry and the file that a path goes back to, if not HEAD's."""
        git = self._git(self._draft)
        staged, sparse, _ = _read_index(git)
        head = self._git(self._draft.with_suffix(".head"))
        head.run("read-tree", "HEAD")
        committed = _read_index(head)[0]
        before = {path: taken.get(path, (old, old)) for path, (old, _) in changes.items()}
        changes = {
            path: Change(before[path][1], new)
            for path, (old, new) in changes.items()
            if committed.get(path) == old and staged.get(path) in (before[path][0], new)
        }
        unstaged = {path for path in changes if staged.get(path) == before[path][0]}
        files = {path: changes[path] for path in changes.keys() & written}
        undoing = self._reversals(files, staged, sparse, unstaged)
        added = {path for path, change in undoing.items() if change.new and not change.old}
        theirs = self._obstacles(added, undoing) - undoing.keys()
        theirs |= _clashes(added, staged) - changes.keys()
        for path in _clashes(theirs, undoing) | (theirs & undoing.keys()):
            del undoing[path]
        for path, change in undoing.items():
            # In a sparse checkout, git would not turn such a file back into a directory.
            if change.new is None and is_stored_as_file(self.path, path):
                (self.path / path).unlink()
        found = {path: change.old for path, change in undoing.items()}
        entries = {path: before[path][0] for path in changes} | found
        _write_entries(git, {p: entry for p, entry in entries.items() if staged.get(p) != entry})
        own = found.keys() & taken.keys()
        goal = self._tree_with("HEAD", {path: before[path][1] for path in own})
        self._switch(self._tree_with("HEAD", found), goal, {path: before[path][0] for path in own})

    def _reversals(
        self,
        changes: Mapping[str, Change],
        staged: Mapping[str, str],
        sparse: set[str],
        unstaged: set[str],
    ) -> dict[str, Change]:
        """The way back for each file that is as the landing left it."""
        on_disk, reversals = self._hash_files(changes), {}
        for path, (old, new) in changes.items():
            is_indexed_only = path in sparse or (old or new or "").startswith(SUBMODULE_MODE)
            found = staged.get(path) if is_indexed_only else on_disk.get(path)
            was_writing = path in unstaged  # The index is replaced after the last file.
            if was_writing and new and found not in (old, new, None) and self._is_cut(path, new):
                (self.path / path).unlink()
                found = None
            # Git deletes a file before it writes the new one, so a crash can leave neither.
            if found != old and (found == new or (found is None and was_writing)):
                reversals[path] = Change(found, old)
        return reversals

    def _is_cut(self, path: str, entry: str) -> bool:
        """Whether the file holds only the first blocks of the entry, as after a power cut."""
        file = self.path / path
        if file.is_symlink() or file.stat().st_size % BLOCK_BYTES:
            return False
        git = self._git(self._draft).with_environment(**for_checking_out(self.git_directory))
        whole = git.run("cat-file", "--filters", f"--path={path}", entry.split()[1]).stdout
        return whole.startswith(file.read_bytes())

    def _tree_with(self, commit: str, entries: Mapping[str, str | None]) -> str:
        if not entries:
            return commit
        scratch = self._git(self._draft.with_suffix(".start"))
        scratch.run("read-tree", commit)
        _write_entries(scratch, entries)
        return scratch.text("write-tree")

    def _switch(self, old: str, new: str, then: Mapping[str, str | None] | None = None) -> None:
        git = self._git(self._draft).with_environment(**for_checking_out(self.git_directory))
        git.run("update-index", "-q", "--ignore-submodules", "--refresh", accept=(0, 1))
        git.run("read-tree", "-m", "-u", old, new)
        _write_entries(git, then or {})
        self._draft.replace(self.git_directory / "index")

    def _hash_files(self, changes: Mapping[str, Change]) -> dict[str, str]:
        """What git would store for these files now, even those marked assume-unchanged."""
        present = [path for path in changes if is_stored_as_file(self.path, path)]
        git = self._git(self._draft.with_suffix(".scratch"))
        # Where the file system has no modes or links, git takes them from the existing entry.
        _write_entries(git, {path: changes[path].old or changes[path].new for path in present})
        options = ["--add", "--replace", "--info-only", "-z", "--stdin"]
        git.run("update-index", *options, stdin=join_records(present))
        return _read_index(git)[0]

    def _obstacles(self, added: set[str], changes: Mapping[str, Change]) -> set[str]:
        """Files, ignored ones too, where a directory must go or inside one that must give way."""
        parents = {str(parent) for path in added for parent in PurePosixPath(path).parents[:-1]}
        found = {parent for parent in parents if is_stored_as_file(self.path, parent)}
        for path in added:
            target = self.path / path
            is_submodule = (changes[path].new or "").startswith(SUBMODULE_MODE)
            if target.is_dir() and os.path.realpath(target) == str(target) and not is_submodule:
                inside = (file for file in target.rglob("*") if file.is_symlink() or file.is_file())
                found.update(str(file.relative_to(self.path)) for file in inside)
        return found

    def _git(self, index: Path) -> Git:
        # A run's worktree has its lock before it is ready, and still while it is being deleted.
        if any((self.git_directory / record).exists() for record in (READY, LOCK)):
            git = guarded_git(self.git_directory, self.path)
        else:
            location = {"GIT_DIR": str(self.git_directory), "GIT_WORK_TREE": str(self.path)}
            git = Git(self.path, {"core.safecrlf": "false", "core.splitIndex": "false"}, location)
        return git.with_environment(GIT_INDEX_FILE=str(index))

    def _clear_abandoned_lock(self) -> None:
        with suppress(FileNotFoundError), self._lock.open("rb") as lock:
            if lock.read(len(LOCK_CONTENT)) == LOCK_CONTENT:
                self._unlock()

    def _unlock(self) -> None:
        self._discard_drafts()
        self._lock.unlink(missing_ok=True)

    def _discard_drafts(self) -> None:
        for leftover in self.git_directory.glob(f"{self._draft.name}*"):
            leftover.unlink(missing_ok=True)


def _beyond(taken: Taken, changes: Mapping[str, Change]) -> dict[str, Change]:
    """What is left to change, once the taken files are there."""
    rest = {path: Change(taken.get(path, old), new) for path, (old, new) in changes.items()}
    return {path: change for path, change in rest.items() if change.old != change.new}


def _read_index(git: Git) -> tuple[dict[str, str], set[str], set[str]]:
    """The entries, the paths that a sparse checkout leaves out, and the paths in conflict."""
    entries, sparse, unmerged = {}, set(), set()
    for record in git.records("ls-files", "-z", "--stage", "-t"):
        summary, _, path = record.partition("\t")
        tag, mode, object_id, stage = summary.split()
        entries[path] = f"{mode} {object_id}"
        if tag == "S":
            sparse.add(path)
        if stage != "0":
            unmerged.add(path)
    return entries, sparse, unmerged


def _write_entries(git: Git, entries: Mapping[str, str | None]) -> None:
    if gone := [path for path, entry in entries.items() if entry is None]:
        git.run("update-index", "--force-remove", "-z", "--stdin", stdin=join_records(gone))
    if records := [f"{entry}\t{path}" for path, entry in entries.items() if entry]:
        git.run("update-index", "-z", "--index-info", stdin=join_records(records))


def _clashes(added: set[str], staged: Iterable[str]) -> set[str]:
    """Staged files that lie above or below a path that is about to become a file."""
    parents = {str(parent) for path in added for parent in PurePosixPath(path).parents}
    directories = tuple(f"{path}/" for path in added)
    return {path for path in staged if path in parents or path.startswith(directories)}
