"""A finished run keeps its work in git and gives its disk back."""

import logging

from projects.refusals import Refusal
from runs.models import Run
from runs.workspace.bench import Bench

logger = logging.getLogger(__name__)


def put_away(run: Run) -> None:
    """Save an interrupted agent's edits, then remove the worktree. Safe to repeat.

    The run's branch stays whenever it holds changes that are kept nowhere else.
    Sets ``head_commit`` and ``tree_hash`` on the instance; the caller stores them.
    """
    worktree = Bench(run.project, str(run.pk)).worktree
    last = run.steps.last()
    try:
        if worktree.path.exists() and run.is_set_up and last and last.kind == "agent":
            snapshot = worktree.snapshot(f"Unfinished: {last.label}")
            run.head_commit, run.tree_hash = snapshot.commit, snapshot.tree
        is_retained = bool(run.parent_id and last and last.kind == "terminal" and last.ended_at)
        worktree.remove(delete_branch=is_retained or not run.has_unlanded_changes)
    except (Refusal, OSError):
        logger.exception("The worktree of run %s was left in place", run.pk)
