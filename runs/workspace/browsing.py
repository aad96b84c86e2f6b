"""Reading what is committed. A checkout's other branches and its loose files are its owner's."""

from dataclasses import dataclass
from uuid import UUID

from projects.models import Project
from projects.repository.git import Repository
from projects.repository.git.command import printable

KINDS = {"100644": "file", "100755": "file", "120000": "link", "160000": "submodule"}


@dataclass(frozen=True)
class Ref:
    ref: str
    commit: str
    run_id: UUID | None = None


@dataclass(frozen=True)
class Entry:
    path: str
    kind: str
    size: int | None


def refs_of(project: Project) -> list[Ref]:
    """The default branch, if it has a commit, then the branch of each unfinished run."""
    tip = Repository(project.path).tip(project.default_branch)
    runs = project.runs.unfinished().exclude(head_commit="").only("head_commit", "project")
    return [
        *([Ref(project.default_branch, tip)] if tip else []),
        *(Ref(run.worktree_branch, run.head_commit, run.pk) for run in runs),
    ]


def entries_at(repository: Repository, commit: str, folder: str) -> list[Entry] | None:
    """What one folder holds, or the top level for "". None if there is no such folder."""
    if folder and {"", ".", ".."} & set(folder.split("/")):
        return None
    within = [f"{folder}/"] if folder else []
    entries = [
        Entry(printable(path), KINDS.get(entry.mode, "folder"), entry.size)
        for path, entry in repository.git.ls_tree("--long", commit, "--", *within).items()
    ]
    return None if folder and not entries else entries
