"""One process at a time works on a run's files.

The lease fences the database and nothing else. A worker that froze past its lease, or a git
command that outlived a killed one, could still write to the worktree while the next worker runs
the checks in it. So that worker waits until they have gone.
"""

from contextlib import AbstractContextManager
from pathlib import Path
from uuid import UUID

from django.conf import settings

from projects.locks import hold

PATIENCE_SECONDS = 30


def hold_files(run_id: UUID) -> AbstractContextManager[None]:
    _lock_file(run_id).parent.mkdir(exist_ok=True)
    return hold(_lock_file(run_id), PATIENCE_SECONDS)


def forget_files(run_id: UUID) -> None:
    """For a run that has been put away, and so has no files left to guard."""
    _lock_file(run_id).unlink(missing_ok=True)


def _lock_file(run_id: UUID) -> Path:
    return Path(settings.AGENTWEAVER_HOME) / "locks" / str(run_id)
