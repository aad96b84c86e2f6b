"""Git's part of a backup: the commits and refs that the database's runs rely on."""

import re
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from projects.models import Project
from projects.repository.git import GitError, Repository
from runs.models import JournalEntry, PendingRequest, Proof, Step, WorkPlan
from runs.workspace.files import delete
from runs.workspace.worktree import linked_worktrees

OUR_REFS = ("refs/heads/agentweaver/", "refs/agentweaver/")
OBJECT_ID = re.compile(r"\b(?:[0-9a-f]{64}|[0-9a-f]{40})\b")


def mentioned_objects(project: Project) -> set[str]:
    """Whatever looks like an object id where runs keep them. No ref leads to a merge in hand."""
    live = project.runs.unfinished()
    sources: list[Iterable[object]] = [
        project.runs.values_list("base_commit", "head_commit", "landed_commit", "landed_tree"),
        Step.objects.filter(run__in=live).values_list("checkpoint"),
        Proof.objects.filter(run__in=live).values_list("tree_hash"),
        PendingRequest.objects.filter(run__in=live).values_list("details"),
        WorkPlan.objects.filter(run__in=live).values_list("base_commit", "tree_hash"),
        JournalEntry.objects.filter(step__run__in=live, step__ended_at=None).values_list("value"),
    ]
    return {found for rows in sources for row in rows for found in OBJECT_ID.findall(str(row))}


def our_refs(repository: Repository) -> dict[str, str]:
    listing = repository.git.text("for-each-ref", "--format=%(refname) %(objectname)", *OUR_REFS)
    return dict(line.split(" ") for line in listing.split("\n") if line)


def present(repository: Repository, objects: Iterable[str]) -> list[str]:
    answers = repository.git.text("cat-file", "--batch-check=%(objectname)", stdin=_lines(objects))
    return [line for line in answers.splitlines() if OBJECT_ID.fullmatch(line)]


def write_pack(repository: Repository, objects: Iterable[str], file: Path) -> None:
    """The objects with all their history, so that the pack needs nothing else."""
    wanted = _lines(present(repository, objects))
    with repository.git.start("pack-objects", "--quiet", "--revs", "--stdout") as process:
        assert process.stdin is not None
        assert process.stdout is not None
        assert process.stderr is not None
        with process.stdin:
            process.stdin.write(wanted)
        with file.open("wb") as pack:
            shutil.copyfileobj(process.stdout, pack)
        reason = process.stderr.read().decode(errors="replace").strip()
        if process.wait():
            raise GitError(f"Git could not pack the commits of {repository.path}: {reason}")


def read_pack(repository: Repository, file: Path) -> None:
    with repository.git.start("index-pack", "--stdin") as process:
        assert process.stdin is not None
        with file.open("rb") as pack, suppress(BrokenPipeError):
            shutil.copyfileobj(pack, process.stdin)
        reason = process.communicate()[1].decode(errors="replace").strip()
        if process.returncode:
            raise GitError(f"Git could not add the saved commits to {repository.path}: {reason}")


def copy_repository(source: Path, target: Path) -> None:
    """Copy a checkout in which runs are at work, without their worktrees or anyone's locks."""
    git = source / ".git"

    def left_out(folder: str, names: list[str]) -> list[str]:
        if Path(folder) == git:
            return ["objects", "worktrees", *(name for name in names if name.endswith(".lock"))]
        return [n for n in names if n.endswith(".lock") and Path(folder).is_relative_to(git)]

    with Repository(source).lock():  # So that no landing is half done.
        shutil.copytree(source, target, True, left_out, copy_file)
        # Last: every ref that was copied then leads to objects that are.
        shutil.copytree(git / "objects", target / ".git/objects", True, None, copy_file)


def copy_file(source: str, target: str) -> None:
    """Pass over a pipe or a socket, and a temporary file that has gone since it was listed."""
    if Path(source).is_file():
        with suppress(FileNotFoundError):
            shutil.copy2(source, target)


def worktrees_under(repository: Repository, home: Path) -> dict[Path, Path]:
    found = linked_worktrees(repository)
    return {path: record for path, record in found.items() if path.is_relative_to(home.resolve())}


def forget_worktrees(repository: Repository, home: Path) -> None:
    """Git would keep a run's branch for a worktree that went with the old data directory."""
    for record in worktrees_under(repository, home).values():
        delete(record)


def put_back_refs(repository: Repository, refs: Mapping[str, str]) -> None:
    """Create those that are missing. One that exists may hold later work, so it is left."""
    existing = our_refs(repository)
    missing = {ref: commit for ref, commit in refs.items() if ref not in existing}
    try:
        whole = ("--quiet", "--objects", "--stdin", "--not", "--all")
        repository.git.run("rev-list", *whole, stdin=_lines(missing.values()))
    except GitError:
        raise GitError(
            f"{repository.path} lacks history that the saved runs build on. "
            "If it is a shallow clone, run `git fetch --unshallow` there and restore again."
        ) from None
    creations = (f"create {ref} {commit}" for ref, commit in missing.items())
    repository.git.run("update-ref", "--stdin", stdin=_lines(creations))


def _lines(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode(errors="surrogateescape")
