"""A pull request's branch, to which people push too. Their commits are always kept."""

from typing import NamedTuple

from projects.repository.git import Repository
from runs.engine.context import StepContext
from runs.landing.conflicts import describe, lookalikes
from runs.landing.delivery.models import Delivery
from runs.models import Run
from runs.steps.run_record import without_new_records
from runs.workspace.git.merging import (
    CHANGE,
    TARGET,
    MergedTree,
    carry_change,
    labelled,
    merge_commits,
)


class Footing(NamedTuple):
    """Where a run goes on from."""

    base: str
    commit: str
    merged: MergedTree


def on_head(repository: Repository, run: Run, held: str, tip: str, base_tip: str | None) -> Footing:
    """What the run has done since the tree ``held``, on the head's last commit."""
    merged = carry_change(repository, held, run.head_commit, onto=tip)
    is_same = merged.tree == repository.tree_of(tip)
    commit = tip if is_same else repository.commit_tree(merged.tree, [tip], "Work so far")
    return Footing(_base_under(repository, run, tip, base_tip), commit, merged)


def _base_under(repository: Repository, run: Run, tip: str, base_tip: str | None) -> str:
    """Someone may have merged the base into the head, and what that brought is not the change."""
    shared = base_tip and repository.git.optional("merge-base", tip, base_tip)
    return (
        shared
        if shared and not repository.is_ancestor(shared, run.base_commit)
        else run.base_commit
    )


def merged_with_base(repository: Repository, tip: str, base_tip: str) -> MergedTree:
    return merge_commits(repository, labelled(TARGET, base_tip), labelled(CHANGE, tip))


def without_records(context: StepContext, footing: Footing) -> Footing:
    """Those that were pushed stay on the pull request, and are no part of the change."""
    tree = without_new_records(context.project, footing.base, footing.merged.tree)
    if tree == footing.merged.tree:
        return footing
    commit = context.bench.repository.commit_tree(tree, [footing.commit], "Work so far")
    return Footing(footing.base, commit, footing.merged._replace(tree=tree))


def stand_on(context: StepContext, delivery: Delivery, tip: str, footing: Footing) -> None:
    """Make it the run's, as the step closes. The caller sees to a worktree."""
    run, repository = context.run, context.bench.repository
    footing = without_records(context, footing)
    run.base_commit, run.base_tree = footing.base, repository.tree_of(footing.base)
    run.head_commit, run.tree_hash = footing.commit, footing.merged.tree
    delivery.held_tree = without_new_records(run.project, footing.base, repository.tree_of(tip))
    conflicts = footing.merged.conflicts
    run.conflicts = lookalikes(repository, run.tree_hash, {*run.conflicts, *conflicts})
    context.on_close += [delivery.save, lambda: run.save(update_fields=["conflicts"])]
    if conflicts:
        context.announce("merge.conflicted", branch=run.target_branch, paths=conflicts)


def about_their_commits(run: Run, merged: MergedTree) -> str:
    files = describe(run, merged.conflicts, merged.account, "this run's work", "the pull request")
    return f"Commits that were pushed to the pull request changed the same lines. {files}"
