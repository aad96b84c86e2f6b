"""A worker may have something to do for a run that goes on waiting."""

from datetime import datetime

from runs.engine import clock
from runs.models import PendingRequest, Run

Kind = PendingRequest.Kind


def stays_open(run: Run, request: PendingRequest) -> bool:
    """Whether a worker that claims the run must leave its request unanswered."""
    return bool(run.taken_over_at) or request.kind == Kind.REVIEW


def due_at(run: Run, request: PendingRequest | None) -> datetime | None:
    """When a worker should next take a run that nobody holds."""
    if request is None:
        return clock.now()
    if run.taken_over_at:
        return None
    if request.kind == Kind.REVIEW:
        return clock.now() if run.comments.unanswered().exists() else None
    if request.kind in (Kind.CHILD_WORK, Kind.TAKEN_OVER):
        return clock.now()
    return request.wake_at or request.lapses_at
