"""The files of one commit in a throw-away folder, where no agent has been."""

import os
from dataclasses import dataclass
from pathlib import Path

from runs.workspace import files
from runs.workspace.git.checking_out import Folder
from runs.workspace.git.private_git import PrivateGit
from runs.workspace.worktree import Worktree


@dataclass(frozen=True)
class Export:
    """It leaves no record in the user's repository. Its own lie beside it, as `PATH.*`."""

    worktree: Worktree
    """That of the run for which it is made. It need not exist."""
    path: Path

    @property
    def git_directories(self) -> list[Path]:
        """What a sandbox must be able to read for git to work here."""
        return [self._private_git.path]

    def write(self, commit: str) -> None:
        """Replace whatever is there with the files as a worktree at `commit` would have them."""
        repository, index = self.worktree.repository, Path(f"{self.path}.index")
        commit = repository.id_of(commit)
        self.remove()
        self.path.mkdir(parents=True)
        folder = Folder.at(self.path.resolve(), repository, index)
        folder.write_as_stored(commit)
        self._backdate(int(index.stat().st_mtime) - 1)
        folder.git.run("update-index", "-q", "--refresh")
        folder.complete(commit)
        self._private_git.show(commit, index)

    def remove(self) -> None:
        files.delete_with_records(self.path)

    @property
    def _private_git(self) -> PrivateGit:
        return PrivateGit(self.worktree.history, self.path)

    def _backdate(self, latest: int) -> None:
        """`git status` opens each file that is as new as the index, in whole seconds."""
        for folder, folders, names in os.walk(self.path):
            for path in (Path(folder, name) for name in (*folders, *names)):
                if path.lstat().st_mtime > latest:
                    os.utime(path, (latest, latest), follow_symlinks=False)
