"""The files of one commit in a throw-away folder, where no agent has been."""

from dataclasses import dataclass
from pathlib import Path

from runs.workspace import files
from runs.workspace.contents import guarded_git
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
        return []

    def write(self, commit: str) -> None:
        """Replace whatever is there with the files as a worktree at `commit` would have them."""
        self.remove()
        self.path.mkdir(parents=True)
        git = guarded_git(self.worktree.repository.git_directory, self.path)
        git = git.with_environment(GIT_INDEX_FILE=f"{self.path}.index")
        git.run("read-tree", "--reset", "-u", commit)

    def remove(self) -> None:
        for path in (self.path, *self.path.parent.glob(f"{self.path.name}.*")):
            files.delete(path)
