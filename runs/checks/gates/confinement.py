"""Keeping a step's tree within its scope, however the files came to be written."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from projects.models import Project
from runs.checks.gates.gate_files import GateFiles
from runs.engine.hand_edits import edits_of
from runs.engine.pin import pinned_workflow
from runs.engine.pull_requests import with_runs_it_reworks
from runs.guardrails.marks import Marks
from runs.models import Run, Step, WorkPlan
from runs.workspace.git.trees import entries_at, with_entries
from runs.workspace.hand_edits import Edit, edited_entries
from runs.workspace.worktree import Snapshot, Worktree
from workflows.language import Node
from workflows.language.context_grammar import VARIANTS


@dataclass(frozen=True)
class Scope:
    project: Project
    writes: tuple[str, ...] | None
    gate_files: GateFiles
    marks: Marks
    hand_edits: Sequence[Edit] = ()
    """No scope binds a person."""
    conflicts: Collection[str] = ()
    """People may have pushed these files to the pull request, and somebody has to resolve them."""

    def objection(self, path: str) -> str:
        """Why this file, named as git names it, may not be changed. Empty if it may."""
        if path in self.gate_files:
            return (
                "No step may change the project's workflows, settings, policies, skills or records."
            )
        if self.writes is None or path in self.conflicts:
            return ""
        if covers(self.writes, self.project.from_folder(path)):
            return ""
        if not self.writes:
            return "This step may not change any file."
        return f"This step may change only {', '.join(f'`{each}`' for each in self.writes)}."


def scope_of(run: Run, step: Step) -> Scope:
    """Rework that is not drawn, and the fixer, may write whatever the change's authors may."""
    nodes = [pinned_workflow(run).node(step.node_id)] if step.is_drawn else _authors(run)
    allowed = [writes_of(node) for node in nodes]
    patterns = dict.fromkeys(pattern for writes in allowed for pattern in writes or ())
    writes = None if None in allowed else tuple(patterns)
    conflicts = () if step.is_drawn else run.conflicts
    return Scope(run.project, writes, GateFiles(run.project), Marks(run), edits_of(step), conflicts)


def _authors(run: Run) -> list[Node]:
    """The nodes that have written files, or with none, all those that could."""
    workflow = pinned_workflow(run)
    nodes = workflow.nodes
    writers = [node for node in nodes if node.type in ("prompt", "coordinator_composed")]
    runs = with_runs_it_reworks(run)
    steps = Step.objects.filter(run__in=runs, wrote_files=True, is_drawn=True)
    fans = WorkPlan.objects.filter(run__in=runs, kind=WorkPlan.Kind.FAN)
    fan_outs = fans.values_list("node_id", flat=True)
    branches = (edge.target for fan_out in fan_outs for edge in workflow.edges_from(fan_out))
    wrote = {*steps.values_list("node_id", flat=True), *branches}
    return [node for node in nodes if node.id in wrote] or writers


def undo_strays(
    worktree: Worktree, scope: Scope, start: str, snapshot: Snapshot, message: str
) -> tuple[Snapshot, dict[str, str]]:
    """Undo each change since ``start`` that is out of scope or adds a mark, and say why by path.

    What is undone stays out of the branch's history too. Safe to repeat.
    """
    if snapshot.commit == start:
        return snapshot, {}
    repository = worktree.repository
    earlier = entries_at(repository, start, unlike=snapshot.commit)
    reasons = scope.marks.objections(repository, start, snapshot.commit)
    reasons |= {path: reason for path in earlier if (reason := scope.objection(path))}
    strays = {path: entry for path, entry in earlier.items() if path in reasons}
    if strays and (theirs := edited_entries(repository, scope.hand_edits)):
        now = entries_at(repository, snapshot.commit, unlike=start)
        strays = {p: theirs.get(p, was) for p, was in strays.items() if theirs.get(p) != now[p]}
    if not strays:
        return snapshot, {}
    tree = with_entries(repository, snapshot.tree, strays)
    is_unchanged = tree == repository.tree_of(start)
    commit = start if is_unchanged else repository.commit_tree(tree, [start], message)
    worktree.restore(commit)
    return Snapshot(commit, tree), {path: reasons[path] for path in strays}


def writes_of(node: Node) -> tuple[str, ...] | None:
    """The patterns that a node may write. None allows any file, and an empty tuple allows none."""
    if node.writes is None and node.variant:
        return VARIANTS[node.variant].writes
    return node.writes


def covers(patterns: Iterable[str], path: str) -> bool:
    """Whether any pattern names this file, or a directory above it.

    Patterns start at the project's folder and stay inside it. Letter case counts.
    """
    names = path.split("/")
    return names[0] != ".." and any(_matches(pattern, names) for pattern in patterns)


def _matches(pattern: str, names: list[str]) -> bool:
    parts = pattern.removesuffix("/").split("/")
    depths = {0}
    for part in parts:
        if part == "**":
            depths = set(range(min(depths), len(names) + 1))
        else:
            # Brackets are literal, for directories such as app/[id].
            wanted = part.replace("[", "[[]")
            depths = {n + 1 for n in depths if n < len(names) and fnmatchcase(names[n], wanted)}
        if not depths:
            return False
    if pattern.endswith("/"):
        return min(depths) < len(names)
    # `*.md` is about files: it does not open up a directory that is named like one.
    return len(names) in depths or not {"*", "?"} & set(parts[-1])
