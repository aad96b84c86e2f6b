"""A finished child's work is an immutable revision: a commit under a ref that never moves."""

from pathlib import Path
from tempfile import TemporaryDirectory

from projects.repository.git import Repository
from projects.repository.git.command import TreeEntry
from runs.engine.exits import StepFailed
from runs.models import Run, Subtask

MAX_OUTPUT_BYTES = 1024 * 1024
REGULAR_MODES = ("100644", "100755")


def revision_ref(child: Run) -> str:
    return f"refs/agentweaver/revisions/{child.pk}"


def require_outputs(repository: Repository, child: Run) -> None:
    for subtask in Subtask.objects.filter(child=child):
        for path in subtask.output_paths:
            declared_file(repository, child.head_commit, child.project.from_top(path))


def retain(repository: Repository, child: Run) -> None:
    repository.set_refs({revision_ref(child): child.head_commit})


def entry_at(repository: Repository, commit: str, path: str) -> TreeEntry | None:
    return next(iter(repository.git.ls_tree("--long", commit, "--", path).values()), None)


def declared_file(repository: Repository, commit: str, path: str) -> TreeEntry:
    entry = entry_at(repository, commit, path)
    if entry is None:
        raise StepFailed("fan_output_missing", f"The branch did not write its declared `{path}`.")
    if entry.mode not in REGULAR_MODES:
        raise StepFailed("fan_output_not_regular", f"`{path}` is a link or a directory.")
    if (entry.size or 0) > MAX_OUTPUT_BYTES:
        raise StepFailed("fan_output_too_large", f"`{path}` is larger than 1 MiB.")
    return entry


def project(repository: Repository, base: str, subtasks: list[Subtask], message: str) -> str:
    """A commit on top of ``base`` that adds the branches' declared files, and nothing else."""
    additions: list[str] = []
    for subtask in subtasks:
        for path in map(subtask.plan.run.project.from_top, subtask.output_paths):
            entry = declared_file(repository, revision_of(repository, subtask), path)
            additions += ["--cacheinfo", entry.mode, entry.object_id, path]
    if not additions:
        return base
    with TemporaryDirectory() as scratch:
        git = repository.git.with_environment(GIT_INDEX_FILE=str(Path(scratch, "index")))
        git.run("read-tree", base)
        git.run("update-index", "--add", *additions)
        tree = git.text("write-tree")
    return (
        base if tree == repository.tree_of(base) else repository.commit_tree(tree, [base], message)
    )


def revision_of(repository: Repository, subtask: Subtask) -> str:
    child = subtask.child
    if not child or repository.target_of(revision_ref(child)) != child.head_commit:
        raise StepFailed(
            "output_revision_unavailable",
            f'The saved work of "{subtask.title}" is no longer in the repository.',
        )
    return child.head_commit
