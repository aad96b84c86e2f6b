"""One process at a time works on a run's files.

The lease fences the database and nothing else. A worker that froze past its lease, or a git
command that outlived a killed one, could still write to the worktree while the next worker runs
the checks in it. So that worker waits until they have gone.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import UUID

from django.conf import settings

from projects.base.locks import hold

PATIENCE_SECONDS = 30

_clean_at: dict[str, str | None] = {}
"""For each run whose lock this process holds, the commit that its files are known to equal.

Nothing of it is stored. After a crash or a wait, anything may have happened to the files.
"""


@contextmanager
def hold_files(run_id: UUID) -> Iterator[None]:
    _lock_file(run_id).parent.mkdir(exist_ok=True)
    with hold(_lock_file(run_id), PATIENCE_SECONDS):
        _clean_at[str(run_id)] = None
        try:
            yield
        finally:
            _clean_at.pop(str(run_id), None)


def note_files(name: str, clean_at: str | None) -> None:
    """Files whose lock nobody holds may change at any time, so nothing is noted of them."""
    if name in _clean_at:
        _clean_at[name] = clean_at


def noted_commit(name: str) -> str | None:
    return _clean_at.get(name)


def forget_files(run_id: UUID) -> None:
    """For a run that has been cleaned up, and so has no files left to guard."""
    _lock_file(run_id).unlink(missing_ok=True)


def _lock_file(run_id: UUID) -> Path:
    return Path(settings.AGENTWEAVER_HOME) / "locks" / str(run_id)
