"""Merging the children's work in plan order, so that the order of finishing cannot matter."""

import re
from functools import partial

from projects.squads.binding import default_member, find_member
from runs.agents.briefing import brief
from runs.agents.loop import take_turn
from runs.agents.tools import WRITING
from runs.children.dispatch import await_children, complete, join_reports
from runs.children.revisions import revision_of
from runs.engine.context import Result, StepContext
from runs.engine.environment import move_to, open_worktree
from runs.engine.exits import StepFailed
from runs.models import Subtask, WorkPlan
from runs.workspace.changes import added_lines
from runs.workspace.delivery import merge_trees

_CONFLICT_MARKER = re.compile(r"(<{7}|>{7}) [0-9a-f]{40}")


def carry_out(context: StepContext, plan: WorkPlan) -> Result:
    """Dispatch the plan, wait for it, and make its combined work the run's tree."""
    subtasks = await_children(context, plan, "subtask_failed")
    if plan.status != WorkPlan.Status.ASSEMBLING:
        with context.lease.fenced():
            plan.status = WorkPlan.Status.ASSEMBLING
            plan.save(update_fields=["status"])
            context.emit("coordinator.assembly_started", workPlanId=plan.pk)

    # A subtask's commit holds its predecessors' work already, with their conflicts resolved.
    built_upon = {key for subtask in subtasks for key in subtask.depends_on}
    commit = plan.base_commit
    for subtask in subtasks:
        if subtask.key not in built_upon:
            merge = partial(_merge, context.within(f"merge:{subtask.ordinal}"), commit, subtask)
            commit = context.journal.once(f"merged:{plan.pk}:{subtask.ordinal}", merge)
    _refuse_markers(context, plan.base_commit, commit)

    before = context.run.tree_hash
    move_to(context, commit)
    context.step.wrote_files = context.run.tree_hash != before
    reports = join_reports(subtasks)
    complete(context, plan, reports)
    return Result(output=reports)


def _merge(context: StepContext, ours: str, subtask: Subtask) -> str:
    repository = context.bench.repository
    theirs = revision_of(repository, subtask)
    if "merge" not in context.journal:
        tree, conflicts = merge_trees(repository, ours, theirs)
        commit = repository.commit_tree(tree, [ours, theirs], f"Assemble: {subtask.title}")
        if not conflicts:
            return commit
        open_worktree(context)
        context.bench.worktree.restore(commit)
        with context.journal.saving("merge", conflicts):
            context.emit("coordinator.assembly_conflicted", title=subtask.title, paths=conflicts)

    open_worktree(context)
    project = context.project
    member = find_member(project, agent=subtask.agent_name, role="") or default_member(project)
    paths = context.journal["merge"]
    take_turn(
        context, brief(context, member, "coordinator/resolve", WRITING, part=subtask, paths=paths)
    )
    resolved = context.bench.worktree.snapshot(f"Resolve conflicts ({member.name})").commit
    _refuse_markers(context, ours, resolved)
    return resolved


def _refuse_markers(context: StepContext, base: str, commit: str) -> None:
    lines = added_lines(context.bench.repository, base, commit)
    if paths := sorted({path for path, _, text in lines if _CONFLICT_MARKER.match(text)}):
        named = ", ".join(f"`{path}`" for path in paths)
        raise StepFailed("assembly_conflict_unresolved", f"Conflict markers remain in {named}.")
