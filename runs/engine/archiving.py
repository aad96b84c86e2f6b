"""A declined run gives back the room that it took in the user's repository, and loses nothing."""

import logging
import shlex

from projects.refusals import Refusal
from projects.repository.git import Repository
from runs.engine.checkpoints import refs_by_run, untouched_refs
from runs.engine.events import emit
from runs.models import Run
from runs.workspace.git.archives import Archive

logger = logging.getLogger(__name__)

DECLINED = "declined"


def archive_of(run: Run) -> Archive:
    """A child's work is kept with its parent's."""
    path = run.project.data_directory / DECLINED / str(run.parent_id or run.pk)
    return Archive(Repository(run.project.path), path)


def repository_of(run: Run) -> Repository:
    """Where to read the run's commits."""
    archive = archive_of(run)
    return archive.open() or archive.theirs


def archive_declined(run: Run) -> None:
    """Once it has been cleaned up. A branch that someone has checked out or committed to stays."""
    archive = archive_of(run)
    try:
        with archive.theirs.lock():
            known = refs_by_run(archive.theirs)
            family = [run, *Run.objects.filter(parent=run)]
            own = [untouched_refs(known, each) for each in family]
            if not own[0] and not archive.path.exists():
                return
            refs = {ref: commit for each in own for ref, commit in each.items()}
            is_moved = archive.take(refs, run.base_commit, _began(run))
    except (Refusal, OSError):
        logger.exception("The commits of run %s were left in the repository", run.pk)
        return
    if is_moved:
        place, branch = shlex.quote(str(archive.path)), run.worktree_branch
        emit(
            run,
            "run.warning",
            message=f"The declined work was moved out of the repository, to give back its room. "
            f"To have it again, run `git fetch {place} {branch}:{branch}`.",
        )


def bring_back(source: Run, commit: str) -> None:
    """For a run that goes on from one of the source's commits."""
    archive = archive_of(source)
    if archive.path.exists():
        with archive.theirs.lock():
            archive.give_back(commit)


def _began(run: Run) -> float:
    """When the first of its commits may have been written, perhaps by an earlier run."""
    while earlier := run.forked_from.run if run.forked_from else run.follows:
        run = earlier
    return run.created_at.timestamp() - 0.02  # A file's time comes from a coarser clock.
