"""The steps that start a fan's branches, and join them."""

from collections.abc import Collection
from operator import attrgetter
from pathlib import PurePosixPath

from django.utils.text import Truncator

from runs.agents.reviewers import agent_for
from runs.checks.commands.environment import move_to
from runs.coordinator.children.dispatch import (
    complete,
    dispatch,
    failures_of,
    join_reports,
    unfinished_plan,
    wait_for,
)
from runs.coordinator.children.revisions import REGULAR_MODES, project
from runs.engine.cancelling import cancel_children
from runs.engine.context import Result, StepContext
from runs.engine.exits import StepFailed
from runs.engine.values.filling import Values
from runs.engine.values.merging import gather, join
from runs.models import Subtask, WorkPlan
from runs.wording import excerpt
from runs.workspace.git.trees import entries_at
from workflows.language import Node
from workflows.language.context.references import as_text
from workflows.language.fan_grammar import DEFAULT_MAX_ITEMS, DEFAULT_MAX_PARALLEL
from workflows.language.reading.records import is_exact_path
from workflows.language.rules.fans import overlaps

Part = tuple[Node, Subtask]


def perform_fan_out(context: StepContext) -> Result:
    """Start the first children. The join starts the rest, and waits for them."""
    plan = unfinished_plan(context, context.node.id) or _plan(context)
    dispatch(context, plan, _at_once(context.node))
    return Result()


def _at_once(fan_out: Node) -> int | None:
    return fan_out.max_parallel or (DEFAULT_MAX_PARALLEL if fan_out.for_each else None)


def _plan(context: StepContext) -> WorkPlan:
    """Whatever would fail at the join fails here, before anything is spent."""
    node, branches = context.node, context.workflow.branches_of(context.node)
    if node.for_each:
        parts = _part_for_each_item(context, branches[0])
    else:
        parts = [_part(branch, Values(context), branch.id, branch.label) for branch in branches]
    needed = context.workflow.fan_in_of(node).min_successes or 0
    if 0 < len(parts) < needed:
        message = f"The join needs {needed} successes, and the list has only {len(parts)}."
        raise StepFailed("fan_too_few_items", message)
    if needed != 1:
        _refuse_overlaps(parts)
    _refuse_overwriting(context, parts)
    agents = {branch.id: agent_for(context, branch).name for branch in branches}
    with context.lease.fenced():
        plan = context.run.plans.create(node_id=node.id, kind=WorkPlan.Kind.FAN)
        for ordinal, (branch, subtask) in enumerate(parts):
            subtask.plan, subtask.ordinal, subtask.agent_name = plan, ordinal, agents[branch.id]
        Subtask.objects.bulk_create(subtask for _, subtask in parts)
    return plan


def _part_for_each_item(context: StepContext, branch: Node) -> list[Part]:
    node, parts = context.node, []
    items = [item for item in Values(context).items(node.for_each) if item is not None]
    if len(items) > (most := node.max_items or DEFAULT_MAX_ITEMS):
        raise StepFailed(
            "fan_too_many_items",
            f'"{node.label}" was given {len(items):,} items, and takes {most}. '
            "Narrow the list, or raise `max_items`.",
        )
    for number, item in enumerate(items, 1):
        title = f"{branch.label}: {Truncator(' '.join(as_text(item).split())).chars(60)}"
        parts.append(_part(branch, Values(context, item=item), str(number), title, item))
    return parts


def _part(branch: Node, values: Values, key: str, title: str, item: object = None) -> Part:
    paths = [values.in_path(path) for path in branch.declared_output_paths]
    for path in paths:
        if not is_exact_path(path):
            message = f'"{title}" would write `{excerpt(path, 200)}`, which cannot be a file here.'
            raise StepFailed("fan_output_invalid", message)
    return branch, Subtask(key=key, title=title, item=item, output_paths=paths)


def _refuse_overlaps(parts: list[Part]) -> None:
    paths = [(path, subtask) for _, subtask in parts for path in subtask.output_paths]
    for path, one, other in overlaps(paths):
        message = f'"{one.title}" and "{other.title}" would both write `{path}`.'
        raise StepFailed("fan_output_collision", message)


def _refuse_overwriting(context: StepContext, parts: list[Part]) -> None:
    """A fan that rework or a follow-up comes back to may replace what it wrote itself."""
    run, from_top = context.run, context.project.from_top
    if not (paths := [from_top(path) for _, part in parts for path in part.output_paths]):
        return
    folders = {str(folder) for path in paths for folder in PurePosixPath(path).parents[:-1]}
    existing = context.bench.repository.git.ls_tree(run.head_commit, "--", *paths, *folders)
    for folder in sorted(folders & existing.keys()):
        if existing[folder].kind != "tree":
            message = f"The fan would write into `{folder}`, which is no folder."
            raise StepFailed("fan_output_collision", message)
    earlier = Subtask.objects.filter(
        plan__run__in=[run, *run.earlier_runs()], plan__status=WorkPlan.Status.COMPLETE
    )
    own = {path for written in earlier.values_list("output_paths", flat=True) for path in written}
    for branch, part in parts:
        for path in part.output_paths:
            if (entry := existing.get(from_top(path))) is None:
                continue
            if entry.mode not in REGULAR_MODES:
                message = f'"{part.title}" would replace `{path}`, which is a link or a folder.'
                raise StepFailed("fan_output_collision", message)
            if not (branch.overwrite or path in own):
                raise StepFailed(
                    "fan_output_collision",
                    f'"{part.title}" would overwrite `{path}`. Allow that with `overwrite: true` '
                    "on the branch, or move the file and commit.",
                )


def perform_fan_in(context: StepContext) -> Result:
    """Wait for the branches. Only their reports and declared files come back."""
    plan = context.run.plans.filter(kind=WorkPlan.Kind.FAN).latest("id")
    fan_out = context.workflow.node(plan.node_id)
    kept, others = _await_branches(context, plan, fan_out)
    if context.run.head_commit != plan.base_commit:
        raise StepFailed("fan_base_changed", "The run's files changed while its branches worked.")
    repository = context.bench.repository
    move_to(context, project(repository, plan.base_commit, kept, context.node.label))
    context.hand_edits.inherit(branch.child for branch in kept if branch.child)
    if fan_out.for_each:
        gather(context, context.workflow.branches_of(fan_out)[0], kept)
    else:
        join(context, kept)
    changed = entries_at(repository, context.run.head_commit, unlike=plan.base_commit)
    reports = [_report(context, each, changed) for each in kept]
    joined = "\n\n".join(filter(None, [*reports, _left_out(others)])) or "The list had no items."
    context.on_close.append(plan.subtasks.filter(child=None).delete)
    complete(context, plan, joined)
    return Result(output=joined)


def _report(context: StepContext, branch: Subtask, changed: Collection[str]) -> str:
    files = (
        f"Wrote `{path}` (revision {branch.child_id})."
        if context.project.from_top(path) in changed
        else f"Left `{path}` as it was."
        for path in branch.output_paths
    )
    return "\n\n".join([join_reports([branch]), *files])


def _await_branches(
    context: StepContext, plan: WorkPlan, fan_out: Node
) -> tuple[list[Subtask], list[Subtask]]:
    """The first to succeed, as many as the join needs, and the others. Both in plan order."""
    subtasks = list(plan.subtasks.select_related("child"))
    needed = min(context.node.min_successes or len(subtasks), len(subtasks))
    if sum(map(_has_result, subtasks)) < needed:
        subtasks = dispatch(context, plan, _at_once(fan_out))
    if needed <= sum(map(_has_result, subtasks)) < len(subtasks):
        with context.lease.fenced():
            cancel_children(context.run, "not_needed")
        subtasks = list(plan.subtasks.select_related("child"))
    wait_for(context, plan, subtasks)
    ready = sorted((each for each in subtasks if each.is_ready), key=attrgetter("child.ended_at"))
    if len(ready) < needed:
        causes = failures_of(subtasks)
        raise StepFailed("fan_branch_failed", f"{causes}\n\nRetry keeps the parts that finished.")
    first = sorted(ready, key=_has_result, reverse=True)[:needed]
    return [e for e in subtasks if e in first], [e for e in subtasks if e not in first]


def _has_result(subtask: Subtask) -> bool:
    """One that left an earlier run's files as they were counts only if too few did more."""
    child = subtask.child
    return bool(child and subtask.is_ready and (child.has_changes or not subtask.output_paths))


def _left_out(subtasks: list[Subtask]) -> str:
    """So that nobody takes a join of some branches for a join of all."""
    lines = [f"- {each.title}: {_why_left_out(each)}" for each in subtasks]
    return "\n".join(["### Left out\n", *lines]) if lines else ""


def _why_left_out(subtask: Subtask) -> str:
    child = subtask.child
    if child is None or subtask.is_ready or child.status_reason == "not_needed":
        return "not needed"
    return f"failed ({child.status_reason})"
