"""A finished run keeps its work in git and gives its disk back."""

import logging

from projects.refusals import Refusal
from runs.engine.checkpoints import retain_checkpoints
from runs.engine.events import emit
from runs.engine.interrupted_landings import take_back_landing
from runs.gates.confinement import scope_of, undo_strays
from runs.models import Run, Step
from runs.workspace.bench import Bench
from runs.workspace.custody import forget_files
from runs.workspace.delivery import LandingBlocked
from runs.workspace.files import delete
from runs.workspace.worktree import PartlySaved, Worktree

logger = logging.getLogger(__name__)


def put_away(run: Run) -> None:
    """Save the last edits, take back half a landing, and remove the worktree. Safe to repeat.

    The run's branch stays whenever it holds changes that are kept nowhere else.
    Sets ``head_commit`` and ``tree_hash`` on the instance; the caller stores them.
    """
    bench = Bench(run.project, str(run.pk))
    worktree = bench.worktree
    last = run.steps.own().last()
    try:
        if run.is_set_up and last:
            if worktree.path.exists() and not worktree.is_partial:
                _save_edits(worktree, run, last)
            elif last.kind == "agent":
                _recall_edits(worktree, run)
        take_back_landing(run)
        is_retained = bool(run.parent_id and last and last.kind == "terminal" and last.ended_at)
        worktree.remove(delete_branch=is_retained or not run.has_unlanded_changes)
        bench.remove_copies()
        delete(bench.agent_homes)
    except LandingBlocked as blocked:  # The worktree stays, so retention comes back to the run.
        if not run.events.filter(type="run.warning", payload__message=blocked.message).exists():
            emit(run, "run.warning", message=blocked.message)
    except (Refusal, OSError):
        logger.exception("The worktree of run %s was left in place", run.pk)
    try:
        retain_checkpoints(worktree.repository, run)
    except (Refusal, OSError):
        logger.exception("The steps of run %s were not kept for forks", run.pk)
    forget_files(run.pk)


def _recall_edits(worktree: Worktree, run: Run) -> None:
    """An earlier try may have saved them to the branch, and died before it told the database."""
    if tip := worktree.repository.tip(worktree.branch):
        run.head_commit, run.tree_hash = tip, worktree.repository.tree_of(tip)


def _save_edits(worktree: Worktree, run: Run, step: Step) -> None:
    if step.kind == "agent":
        message = f"Unfinished: {step.label}"
        try:
            left = worktree.snapshot(message)
        except PartlySaved as partly:
            left = partly.snapshot
            emit(run, "run.warning", message=partly.message)
        snapshot, _ = undo_strays(worktree, scope_of(run, step), run.head_commit, left, message)
        run.head_commit, run.tree_hash = snapshot.commit, snapshot.tree
    elif step.kind in ("build-test", "merge"):  # It may have had another commit checked out.
        worktree.restore(run.head_commit)
