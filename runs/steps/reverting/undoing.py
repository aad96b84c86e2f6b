"""The step with which a revert begins. No model is asked here."""

from contextlib import nullcontext
from dataclasses import asdict
from typing import Any

from runs.checks.commands.environment import move_to, open_worktree
from runs.engine.context import Result, StepContext
from runs.engine.exits import StepFailed
from runs.engine.pull_requests import delivery_of
from runs.landing.conflicts import describe, lookalikes
from runs.steps.pull_request.reaching import reaching_forge
from runs.steps.reverting.finding import build_revert
from runs.workspace.git.merging import MergedTree


def perform(context: StepContext) -> Result:
    """Where later commits conflict, the markers stay in the files for an agent."""
    run, repository = context.run, context.bench.repository
    open_worktree(context, "any")
    revert = context.journal.once("revert", lambda: _build(context))
    merged = MergedTree(*revert["merged"])
    context.save(task=revert["message"])  # A retry may have found the commits under new ids.
    context.hand_edits.look_away()
    move_to(context, revert["commit"])
    context.step.wrote_files = True
    undone = f"Reverted {', '.join(f'`{commit[:8]}`' for commit in revert['commits'])}."
    if not merged.conflicts:
        return Result(output=undone)
    run.conflicts = lookalikes(repository, merged.tree, merged.conflicts)
    context.on_close.append(lambda: run.save(update_fields=["conflicts"]))
    context.announce("merge.conflicted", branch=run.target_branch, paths=merged.conflicts)
    problem = describe(run, merged.conflicts, merged.account, "the revert")
    return Result("blocked", f"{undone} Later commits changed the same lines. {problem}")


def _build(context: StepContext) -> dict[str, Any]:
    run, delivery = context.run, delivery_of(context.run)
    if run.reverts is None:
        raise StepFailed("run_not_revertible", "The run that was to be reverted has been deleted.")
    with reaching_forge(context, delivery) if delivery else nullcontext():
        revert = build_revert(run.reverts, run.base_commit)
    commit = context.bench.repository.commit_tree(revert.merged.tree, [run.base_commit], "Revert")
    return {**asdict(revert), "commit": commit}
