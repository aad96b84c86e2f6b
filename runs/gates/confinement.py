"""Keeping a step's tree within its scope, however the files came to be written."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from projects.git import Repository
from projects.git.command import join_records
from runs.engine.pin import pinned_workflow
from runs.gates.gate_files import GateFiles
from runs.gates.scope import writes_of
from runs.models import Run, Step, Subtask
from runs.workspace.worktree import Snapshot, Worktree
from workflows.language import Node
from workflows.language.globs import covers


@dataclass(frozen=True)
class Scope:
    writes: tuple[str, ...] | None
    gate_files: GateFiles

    def objection(self, path: str) -> str:
        """Why this file may not be changed. Empty if it may."""
        if path in self.gate_files:
            return "No step may change the project's workflows, settings, policies or skills."
        if self.writes is None or covers(self.writes, path):
            return ""
        if not self.writes:
            return "This step may not change any file."
        return f"This step may change only {', '.join(f'`{each}`' for each in self.writes)}."


def scope_of(run: Run, step: Step) -> Scope:
    """Rework that is not drawn, and the fixer, may write whatever the change's authors may."""
    nodes = _authors(run) if step.destination else [pinned_workflow(run).node(step.node_id)]
    allowed = [writes_of(node) for node in nodes]
    patterns = dict.fromkeys(pattern for writes in allowed for pattern in writes or ())
    return Scope(None if None in allowed else tuple(patterns), GateFiles(run.project.path))


def _authors(run: Run) -> list[Node]:
    """The nodes that have written files, or with none, all those that could."""
    nodes = pinned_workflow(run).nodes
    writers = [node for node in nodes if node.type in ("prompt", "coordinator_composed")]
    steps = run.steps.filter(wrote_files=True, destination="")
    branches = Subtask.objects.filter(plan__run=run, plan__kind="fan")
    wrote = {*steps.values_list("node_id", flat=True), *branches.values_list("key", flat=True)}
    return [node for node in nodes if node.id in wrote] or writers


def undo_strays(
    worktree: Worktree, scope: Scope, start: str, snapshot: Snapshot, message: str
) -> tuple[Snapshot, list[str]]:
    """Undo what is out of scope in the work done since ``start``, and name that. Safe to repeat.

    What is undone stays out of the branch's history too.
    """
    if snapshot.commit == start:
        return snapshot, []
    repository = worktree.repository
    earlier = _entries_before(repository, start, snapshot.commit)
    strays = {path: entry for path, entry in earlier.items() if scope.objection(path)}
    if not strays:
        return snapshot, []
    with TemporaryDirectory() as scratch:
        git = repository.git.with_environment(GIT_INDEX_FILE=str(Path(scratch, "index")))
        git.run("read-tree", snapshot.tree)
        entries = join_records(f"{entry}\t{path}" for path, entry in strays.items())
        git.run("update-index", "-z", "--index-info", stdin=entries)
        tree = git.text("write-tree")
    is_unchanged = tree == repository.tree_of(start)
    commit = start if is_unchanged else repository.commit_tree(tree, [start], message)
    worktree.restore(commit)
    return Snapshot(commit, tree), list(strays)


def _entries_before(repository: Repository, start: str, end: str) -> dict[str, str]:
    """Each changed path's mode and object at ``start``: zeros for a new file. A rename is two."""
    options = ("-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none")
    records = repository.git.records("diff-tree", *options, start, end)
    entries = {}
    for record, path in zip(records[::2], records[1::2], strict=True):
        mode, _, blob, *_ = record.removeprefix(":").split()
        entries[path] = f"{mode} {blob}"
    return entries
