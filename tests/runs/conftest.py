import pytest
from django.utils import timezone

from runs.models import Run

WAITING_STATUSES = {
    "review": "awaiting_review",
    "merge_queued": "merging",
    "workflow_child_work": "in_progress",
}


@pytest.fixture
def make_run(project, owner):
    """A run in any state, without the seconds it takes to drive one there."""

    def make(task="Elsewhere", status="in_progress", asks="", message="May I?", **fields):
        wake_at = fields.pop("wake_at", None)
        if status in ("merged", "completed", "failed", "declined", "cancelled", "max_turns"):
            fields["ended_at"] = timezone.now()
            fields.setdefault("status_reason", status)
        if asks:
            fields["status_reason"] = asks
            status = WAITING_STATUSES.get(asks, "paused")
        defaults = {"project": project, "created_by": owner}
        run = Run.objects.create(task=task, status=status, **defaults | fields)
        if asks:
            step = run.steps.create(node_id="work", visit=1, kind="agent", label="Work")
            run.requests.create(step=step, key="k", kind=asks, message=message, wake_at=wake_at)
        return run

    return make
