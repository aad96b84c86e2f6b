"""Queueing notifications. This runs in a transition's transaction, so none is lost or invented."""

from typing import Any

from django.conf import settings
from django.utils import timezone

from projects.models import Project
from runs.engine.events import scrub
from runs.engine.pull_requests import pull_request_of
from runs.models import Run
from runs.ops.callbacks.models import Endpoint, Notification, Occasion
from runs.ops.callbacks.sending import SEND, reviewers_of

MAX_TEXT_CHARACTERS = 4000

_OCCASIONS: dict[str, Occasion] = {
    Run.Status.MERGED: Occasion.SUCCEEDED,
    Run.Status.COMPLETED: Occasion.SUCCEEDED,
    Run.Status.FAILED: Occasion.FAILED,
    Run.Status.MAX_TURNS: Occasion.FAILED,
    Run.Status.AWAITING_REVIEW: Occasion.NEEDS_REVIEW,
}


def announce_status(run: Run) -> None:
    occasion = _OCCASIONS.get(run.status)
    if occasion is None or run.parent_id:
        return
    endpoints = Endpoint.objects.filter(project=run.project_id)
    notifications = [Notification(endpoint=each) for each in endpoints if occasion in each.events]
    if occasion == Occasion.NEEDS_REVIEW and settings.AGENTWEAVER_EMAIL_URL:
        notifications += [Notification(recipient=user) for user in reviewers_of(run.project)]
    if not notifications:
        return
    payload = payload_for(run.project, occasion.value, run=_describe(run))
    for notification in notifications:
        notification.project, notification.run = run.project, run
        notification.event, notification.payload = occasion.value, payload
        notification.save()
        SEND.queue(notification.pk)


def payload_for(project: Project, event: str, **data: object) -> dict[str, Any]:
    about = {"project": {"project_id": str(project.pk), "name": project.name}, **data}
    return {"type": event, "timestamp": timezone.now().isoformat(), "data": scrub(about)}


def _describe(run: Run) -> dict[str, object]:
    site, pull = settings.AGENTWEAVER_PUBLIC_URL, pull_request_of(run)
    return {
        "run_id": str(run.pk),
        "url": site + run.get_absolute_url() if site else None,
        "title": run.title,
        "workflow_id": run.workflow_id,
        "status": str(run.status),
        "status_reason": str(run.status_reason),
        "result": run.status_message[:MAX_TEXT_CHARACTERS],
        "summary": run.summary[:MAX_TEXT_CHARACTERS],
        "target_branch": run.target_branch,
        "tree_hash": run.tree_hash,
        "landed_commit": run.landed_commit or None,
        "pull_request_url": pull.url if pull else None,
    }
