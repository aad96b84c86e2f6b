"""A run's own checkout, on its own branch, outside the user's working directory."""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from projects.base.faults import FaultPoint
from projects.base.locks import hold
from projects.refusals import Conflict, Refusal
from projects.repository.files import replace_file
from projects.repository.git import Repository
from projects.repository.git.refs import PLAIN_NAME
from runs.workspace import files
from runs.workspace.file_lock import note_files, noted_commit
from runs.workspace.git.checking_out import Folder, has_submodules
from runs.workspace.git.contents import Contents, guarded_git
from runs.workspace.git.private_git import History, PrivateGit
from runs.workspace.git.staging import ADDED, Objection, Staging
from runs.workspace.manifests import manifests_among, manifests_in

# Our records lie in the worktree's own part of the git directory, which no agent can write.
READY = "agentweaver-ready"
KEPT_OUT = "agentweaver-kept-out.json"
LOCK = "agentweaver-files.lock"
PEEK = "agentweaver-peek"


@dataclass(frozen=True)
class Snapshot:
    commit: str
    tree: str


class PartlySaved(Refusal):
    def __init__(self, snapshot: Snapshot, objection: Objection) -> None:
        super().__init__(*objection)
        self.snapshot = snapshot


def linked_worktrees(repository: Repository, prefix: str = "") -> dict[Path, Path]:
    """Each linked worktree's git directory, as the repository recorded it."""
    found = {}
    folder = repository.git_directory / "worktrees"
    names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208
    for place in (folder / name for name in names if name.startswith(prefix)):
        # Another run may be removing its own.
        with suppress(FileNotFoundError, NotADirectoryError):
            link = place / os.fsdecode((place / "gitdir").read_bytes()).removesuffix("\n")
            found[Path(os.path.normpath(link)).parent] = place
    return found


class Worktree:
    def __init__(self, repository: Repository, path: Path | str, branch: str) -> None:
        self.repository = repository
        self.path = Path(path).parent.resolve() / Path(path).name
        self.branch = branch
        self._ref = f"refs/heads/{branch}"
        self._is_lent = False
        self.history = History(repository, self.path.parent.parent / "history")
        self.side_work = self.path.parent.parent / "kept" / self.path.name
        """Where its git directory is kept if a person has stashed or branched there."""
        self._private_git = PrivateGit(self.history, self.path, branch)

    @property
    def git_directories(self) -> list[Path]:
        """What a sandbox must be able to read for `git status`, `diff` and `log` to work."""
        return [self._private_git.path]

    @property
    def clean_at(self) -> str | None:
        """The commit that the branch and the files equal, if that is known without looking."""
        commit = None if self._is_lent else noted_commit(self.path.name)
        return commit if commit and commit == self.repository.tip(self.branch) else None

    def lend(self) -> Path:
        """The path, for whatever may write there. Its loan lasts as long as this object does."""
        self._is_lent = True
        note_files(self.path.name, None)
        return self.path

    @property
    def is_partial(self) -> bool:
        """Its checkout or its removal was cut short, so a missing file is nobody's edit."""
        git_directory = self._recorded_git_directory()
        return git_directory is not None and not (git_directory / READY).exists()

    def prepare(self, commit: str) -> bool:
        """Make sure that the worktree exists. True means it was built afresh, at `commit`."""
        if self.is_intact:
            if not self._private_git.is_made:
                with hold(self._git_directory() / LOCK):
                    self._show(self.repository.resolve(self._ref))
            self._private_git.repair_link()
            return False
        commit = self.repository.id_of(commit)
        if not PLAIN_NAME.fullmatch(self.branch):
            self.repository.git.run("check-ref-format", "--branch", self.branch)
        self._discard_files()
        with self.repository.lock():
            self._discard_records()
            self.repository.git.run(
                "worktree", "add", "--quiet", "--no-checkout", "--no-track",
                "-B", self.branch, "--", str(self.path), commit,
            )  # fmt: skip
        git_directory = self._git_directory()
        with hold(git_directory / LOCK):
            folder = self._folder(Contents(guarded_git(git_directory, self.path), ()))
            folder.write_as_stored(commit)
            folder.complete(commit)
            self._show(commit)
            (git_directory / READY).touch()
        note_files(self.path.name, commit)
        return True

    def snapshot(self, message: str) -> Snapshot:
        """Commit everything that counts to the run's branch, unless nothing has changed.

        If some files cannot be saved, the rest are, and `PartlySaved` names those left as they lie.
        """
        with self._contents() as contents:
            snapshot, objection = self._commit(contents, message)
            self._show(snapshot.commit)
        if objection:
            raise PartlySaved(snapshot, objection)
        note_files(self.path.name, snapshot.commit)
        return snapshot

    def interim_snapshot(self, message: str) -> Snapshot:
        """In the middle of a conversation, at whose end the agent hears of what cannot be saved.

        Its `git diff` goes on showing all of the agent's work.
        """
        with self._contents() as contents:
            return self._commit(contents, message)[0]

    def peek(self) -> tuple[str, str]:
        """The tree that a snapshot would hold, and why it would leave some files out, if so.

        The branch, the index and the count of added bytes stay as they are.
        """
        with self._contents() as contents:
            folder = self._folder(contents)
            if not self._private_git.is_made:
                self._show(self.repository.resolve(self._ref))
            draft, count = (folder.index.with_name(name) for name in (PEEK, ADDED))
            added = count.read_text() if count.exists() else ""
            Path(f"{draft}.lock").unlink(missing_ok=True)
            shutil.copy2(folder.index, draft)
            git = contents.git.with_environment(GIT_INDEX_FILE=str(draft))
            objection = Staging(replace(folder, contents=replace(contents, git=git))).stage()
            count.write_text(added)
            return git.text("write-tree"), objection.message if objection else ""

    def restore(self, commit: str) -> None:
        """Make the branch and the files equal to `commit`. Ignored files and caches stay."""
        commit = self.repository.id_of(commit)
        note_files(self.path.name, None)
        with self._contents() as contents:
            self._folder(contents).reset(commit)
            contents.git.run("update-ref", self._ref, commit)
            self._show(commit)
        note_files(self.path.name, commit)

    def ignored_files(self) -> list[str]:
        """Those that git ignores, except caches and those kept out."""
        with self._contents() as contents:
            return sorted({*contents.untracked(ignored_too=True)} - {*contents.untracked()})

    def visible_files(self) -> list[str]:
        """The files that a snapshot would hold, and those of the submodules."""
        if (commit := self.clean_at) and not has_submodules(self._git_directory() / "index"):
            return sorted(self.repository.files_in(commit))
        return self.files_on_disk()

    def files_on_disk(self) -> list[str]:
        """The same, by looking: a person may have added one since the last snapshot."""
        with self._contents() as contents:
            names = self._folder(contents).visible_files()
        return sorted(name for name in names if os.path.lexists(self.path / name))

    def fingerprint(self) -> str:
        """A digest of the dependency manifests and lock files, apart from those setup wrote."""
        digest, commit = hashlib.sha256(), self.clean_at
        root = self.repository.path
        for name in manifests_in(root, commit) if commit else manifests_among(self._names()):
            with suppress(OSError, Refusal), files.open_file(self.path, name) as file:
                content = hashlib.file_digest(file, "sha256")  # type: ignore[call-overload]
                digest.update(os.fsencode(name) + b"\0" + content.digest())
        return digest.hexdigest()

    def remove(self, delete_branch: bool) -> None:
        """Delete the worktree. Its branch stays if the user has it checked out."""
        self._discard_files()
        with self.repository.lock():
            self._discard_records()
            if delete_branch:
                self.repository.git.run("branch", "-D", "--", self.branch, accept=(0, 1))

    def _commit(self, contents: Contents, message: str) -> tuple[Snapshot, Objection | None]:
        note_files(self.path.name, None)
        objection = Staging(self._folder(contents)).stage()
        tree = contents.git.text("write-tree")
        commit = parent = self.repository.tip(self.branch) or self.repository.resolve(self._ref)
        if tree != self.repository.tree_of_tip(parent):
            commit = self.repository.commit_tree(tree, [parent], message)
            contents.git.run("update-ref", self._ref, commit, parent)
        return Snapshot(commit, tree), objection

    def _show(self, commit: str) -> None:
        self._private_git.show(commit, self._git_directory() / "index")

    def _names(self) -> list[str]:
        with self._contents() as contents:
            return contents.git.records("ls-files", "-z") + contents.untracked()

    @contextmanager
    def _contents(self) -> Iterator[Contents]:
        git_directory = self._git_directory()
        with hold(git_directory / LOCK):
            # Only we write this index and branch, so git's locks on them are left from a crash.
            for lock in (git_directory / "index.lock", git_directory / "HEAD.lock", self._ref_lock):
                lock.unlink(missing_ok=True)
            contents = Contents(guarded_git(git_directory, self.path), self.kept_out())
            contents.make_readable()
            self._private_git.repair_link()
            yield contents

    def _folder(self, contents: Contents) -> Folder:
        return Folder(self.repository, contents, self._git_directory() / "index")

    @property
    def _ref_lock(self) -> Path:
        return self.repository.git_directory / f"{self._ref}.lock"

    def _recorded_git_directory(self) -> Path | None:
        """Git names it after the folder. Only a folder that it did not name needs a full search."""
        found = linked_worktrees(self.repository, self.path.name).get(self.path)
        if found is None and self.path.exists():
            return linked_worktrees(self.repository).get(self.path)
        return found

    def _git_directory(self) -> Path:
        git_directory = self._recorded_git_directory()
        if git_directory is None or self.path.is_symlink() or not self.path.is_dir():
            raise Conflict("worktree_missing", f"The worktree at {self.path} is gone.")
        return git_directory

    @property
    def is_intact(self) -> bool:
        try:
            ready = (self._git_directory() / READY).exists()
        except Conflict:
            return False
        return ready and any(self.path.iterdir()) and bool(self.repository.tip(self.branch))

    def _discard_files(self) -> None:
        """The slow half of a removal, for which other runs need not wait."""
        git_directory = self._recorded_git_directory()
        if not self._is_ours(git_directory):
            message = f"{self.path} is not this run's worktree, so it was left alone."
            raise Conflict("not_our_worktree", message)
        note_files(self.path.name, None)
        if git_directory:
            with suppress(FileNotFoundError), hold(git_directory / LOCK):  # After any checkout.
                (git_directory / READY).unlink()
        if self._private_git.holds_side_work:
            self.side_work.mkdir(parents=True, exist_ok=True)
            self._private_git.path.rename(self.side_work / f"{time.time_ns()}.git")
        files.delete_with_records(self.path)
        FaultPoint.WORKTREE_DELETED.reach()

    def _discard_records(self) -> None:
        if git_directory := self._recorded_git_directory() or self._half_made_git_directory():
            files.delete(git_directory)
        self._ref_lock.unlink(missing_ok=True)

    def _half_made_git_directory(self) -> Path | None:
        """One that a crash left with no record of its worktree. Git names it after the folder."""
        candidate = self.repository.git_directory / "worktrees" / self.path.name
        record = candidate / "gitdir"
        return None if record.exists() and record.stat().st_size else candidate

    def _is_ours(self, git_directory: Path | None) -> bool:
        if git_directory:
            head = git_directory / "HEAD"
            # Until git has finished making a worktree, its HEAD is absent or all zeros.
            named = head.read_text().strip().strip("0") if head.exists() else ""
            return (git_directory / READY).exists() or named in ("", f"ref: {self._ref}".strip("0"))
        if self.path.is_symlink() or not self.path.exists() or not any(self.path.iterdir()):
            return True
        link = self.path / ".git"
        ours = b"gitdir: %b/" % os.fsencode(self.repository.git_directory / "worktrees")
        return link.is_file() and link.read_bytes().startswith((ours, self._private_git.link))

    def kept_out(self) -> set[str]:
        record = self._git_directory() / KEPT_OUT
        return set(json.loads(record.read_text())) if record.exists() else set()

    def keep_out(self, paths: Iterable[str]) -> None:
        names = sorted(self.kept_out() | {path.rstrip("/") for path in paths})
        replace_file(self._git_directory() / KEPT_OUT, json.dumps(names).encode())
