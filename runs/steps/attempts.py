"""``attempts: N``: children try the same step side by side, and the best one's work is kept."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Self

from pydantic import Field, ValidationInfo, model_validator

from projects.settings.schema import DEFAULT_CHECKS
from runs.agents.briefs.brief import Output
from runs.agents.conversing import judge
from runs.agents.reviewers import agent_for, authors_of, someone_else
from runs.checks.commands.environment import move_to
from runs.checks.previews.taking import take_preview
from runs.coordinator.children.dispatch import await_ends, complete, failures_of
from runs.coordinator.children.revisions import revision_of
from runs.engine.context import Result, StepContext
from runs.engine.events import scrub
from runs.engine.exits import StepFailed
from runs.engine.pull_requests import with_runs_it_reworks
from runs.engine.transitions import about
from runs.engine.values.merging import join
from runs.models import Proof, Run, Step, Subtask, WorkPlan
from runs.steps.build_test import checks_key, run_checks
from runs.workspace.changes import diff_text

COMPARED_BYTES = 120_000
"""Of all the diffs together."""

Trees = dict[Subtask, Run]
"""Attempts that finished, each with its child, in the order of their numbers."""


class Preference(Output):
    """Name the attempt to keep."""

    tool_name = "submit_choice"

    reason: str = Field(min_length=1, max_length=4000, description="Why it beats each other one.")
    attempt: int

    @model_validator(mode="after")
    def _is_on_offer(self, info: ValidationInfo) -> Self:
        if info.context and self.attempt not in info.context:
            raise ValueError(f"attempt must be one of {', '.join(map(str, info.context))}")
        return self


def are_due(context: StepContext) -> bool:
    """Only until the node has a result. Whatever comes back to it then goes on from that."""
    if context.node.attempts == 1:
        return False
    steps = Step.objects.filter(run__in=with_runs_it_reworks(context.run), node_id=context.node.id)
    return not steps.filter(status=Step.Status.COMPLETED).exists()


def keep_the_best(context: StepContext) -> Result:
    plan = context.run.plans.attempts().filter(node_id=context.node.id).last() or _plan(context)
    attempts = await_ends(context, plan)
    finished = {each: each.child for each in attempts if each.child and each.is_ready}
    if not finished:
        raise StepFailed("attempts_failed", f"No attempt finished.\n\n{failures_of(attempts)}")
    # Doing nothing passes most checks, so it wins only if no attempt did more.
    changed = {each: child for each, child in finished.items() if child.has_changes}
    if distinct := _check(context, changed):
        kept, reason = _choose(context, distinct)
    else:
        kept, reason = next(iter(finished)), "No attempt changed a file."
    if len(distinct) == 1 < len(changed):
        reason = f"All that changed a file made the same change. {reason}"
    _take_over(context, kept)
    context.on_close.append(partial(_record, context, kept, scrub(reason)))
    complete(context, plan, finished[kept].status_message)
    return Result(output=finished[kept].status_message)


def _plan(context: StepContext) -> WorkPlan:
    run, node = context.run, context.node
    part = Subtask.objects.filter(step=context.step).first()
    author = agent_for(context, node)
    with context.lease.fenced():
        plan = run.plans.create(node_id=node.id, kind=WorkPlan.Kind.ATTEMPTS)
        for ordinal in range(node.attempts):
            plan.subtasks.create(
                ordinal=ordinal,
                key=str(ordinal + 1),
                title=f"Attempt {ordinal + 1}",
                scope=part.scope if part else run.task,
                agent_name=author.name,
            )
    return plan


def _check(context: StepContext, attempts: Trees) -> Trees:
    """Check each tree once, and return the first attempt that made each."""
    first: dict[str, Subtask] = {}
    for attempt, child in attempts.items():
        twin = first.setdefault(child.tree_hash, attempt)
        if not attempt.checks:
            name, commit = _check_set(context), revision_of(context.bench.repository, attempt)
            found = twin.checks or run_checks(context, checks_key(child.tree_hash), commit, name)
            attempt.checks = scrub({**found, "name": name})
            with context.lease.fenced():
                attempt.save(update_fields=["checks"])
                context.emit("attempt.checked", **about(attempt), result=found["result"])
    return {attempt: attempts[attempt] for attempt in first.values()}


def _check_set(context: StepContext) -> str:
    """That of the Build & Test which the work meets next, before any other agent works on it."""
    workflow = context.workflow
    node = workflow.follow(context.node.id)
    for _ in workflow.nodes:
        if node and node.type in ("check", "peer_review"):
            node = workflow.follow(node.id, "approved")
    name = node.checks.casefold() if node and node.type == "build_test" else ""
    return "" if name == DEFAULT_CHECKS else name


def _choose(context: StepContext, attempts: Trees) -> tuple[Subtask, str]:
    left = [each for each in attempts if each.checks["result"] == Proof.Result.PASSED]
    left = left or [each for each in attempts if each.checks["result"] != Proof.Result.FAILED]
    if not left:
        furthest = max(attempts, key=lambda each: len(each.checks["commands"]))
        return furthest, "No attempt passed the checks, and none got further in them than this."
    if len(left) > 1:
        return _compare(context, {each: attempts[each] for each in left})
    if left[0].checks["result"] == Proof.Result.PASSED:
        return left[0], "No other change passed the checks."
    return left[0], "The checks did not verify it, and no other change was left to compare."


def _compare(context: StepContext, attempts: Trees) -> tuple[Subtask, str]:
    """One call: the reviewer is given the diffs, and not what their authors say of them."""
    by_number = {int(attempt.key): attempt for attempt in attempts}
    repository, share = context.bench.repository, COMPARED_BYTES // len(attempts)
    diffs = [
        (attempt.key, diff_text(repository, *child.diff_range, limit=share))
        for attempt, child in attempts.items()
    ]
    comparing = context.within("compare")
    comparing.node = replace(context.node, charter="")  # That is the authors'.
    authors = authors_of(context.run) | {attempt.agent_name for attempt in attempts}
    reviewer = someone_else(context.project, authors)
    choice = judge(comparing, reviewer, "attempts", (), Preference, [*by_number], diffs=diffs)
    said = f"{reviewer.name} compared attempts {_listed(list(by_number))}. {choice.reason}"
    return by_number[choice.attempt], said


def _listed(numbers: Sequence[int]) -> str:
    return f"{', '.join(map(str, numbers[:-1]))} and {numbers[-1]}"


def _take_over(context: StepContext, kept: Subtask) -> None:
    """A pass is the run's proof. A failure is left for Build & Test, which finds its cause."""
    run, step = context.run, context.step
    before = run.tree_hash
    move_to(context, revision_of(context.bench.repository, kept))
    step.agent_name, step.wrote_files = kept.agent_name, run.tree_hash != before
    join(context, [kept])
    if kept.checks.get("result") == Proof.Result.PASSED:
        context.prove(Proof.Kind.CHECKS, **kept.checks)
        take_preview(context)


def _record(context: StepContext, kept: Subtask, reason: str) -> None:
    kept.is_kept, kept.plan.reason = True, reason
    kept.save(update_fields=["is_kept"])
    kept.plan.save(update_fields=["reason"])
    context.emit("attempt.kept", **about(kept), reason=reason)
