"""Queueing notifications. This runs in a transition's transaction, so none is lost or invented."""

from typing import Any

from django.conf import settings
from django.utils import timezone

from projects.models import Project
from runs.engine.events import scrub
from runs.engine.pull_requests import pull_request_of
from runs.models import PendingRequest, Run
from runs.ops.callbacks.models import Endpoint, Notification, Occasion
from runs.ops.callbacks.sending import SEND
from runs.ops.notifications.audience import announced_waits, audience_of, waits_with_cause_of
from runs.ops.notifications.channels import channels_of

MAX_TEXT_CHARACTERS = 4000

_ENDINGS: dict[str, Occasion] = {
    Run.Status.MERGED: Occasion.SUCCEEDED,
    Run.Status.COMPLETED: Occasion.SUCCEEDED,
    Run.Status.FAILED: Occasion.FAILED,
    Run.Status.MAX_TURNS: Occasion.FAILED,
}


def announce_status(run: Run) -> None:
    if run.is_step_try:
        return
    if run.status in (Run.Status.AWAITING_REVIEW, Run.Status.PAUSED):
        if request := announced_waits().filter(run=run).first():
            request.run = run
            _announce_wait(request)
    elif (occasion := _ENDINGS.get(run.status)) and not run.parent_id:
        _queue(_to_endpoints(run, occasion), occasion, run)


def _announce_wait(request: PendingRequest) -> None:
    """What was dropped, as during a take-over, is sent after all."""
    earlier = Notification.objects.filter(request=request)
    earlier = earlier.exclude(status=Notification.Status.DROPPED)
    told = set(earlier.values_list("endpoint", "recipient", "channel"))
    root = request.run.parent or request.run
    is_review = request.kind == PendingRequest.Kind.REVIEW
    occasion = Occasion.NEEDS_REVIEW if is_review else Occasion.NEEDS_INPUT
    due = [*_to_endpoints(root, occasion), *_to_people(request)]
    new = [each for each in due if (each.endpoint_id, each.recipient_id, each.channel) not in told]
    _queue(new, occasion, root, request)


def _to_endpoints(run: Run, occasion: Occasion) -> list[Notification]:
    endpoints = Endpoint.objects.filter(
        project=run.project_id, workflow_id__in=["", run.workflow_id]
    )
    return [Notification(endpoint=each) for each in endpoints if occasion in each.events]


def _to_people(request: PendingRequest) -> list[Notification]:
    due = [(user, channel) for user in audience_of(request) for channel in channels_of(user)]
    if not due:
        return []
    sent = Notification.objects.filter(
        request__in=waits_with_cause_of(request),
        status__in=[Notification.Status.PENDING, Notification.Status.DELIVERED],
    )
    told = set(sent.values_list("recipient", "channel"))
    return [
        Notification(recipient=user, channel=channel)
        for user, channel in due
        if (user.pk, channel) not in told
    ]


def _queue(
    notifications: list[Notification],
    occasion: Occasion,
    run: Run,
    request: PendingRequest | None = None,
) -> None:
    if not notifications:
        return
    asked = {"request": _describe_request(request)} if request else {}
    payload = payload_for(run.project, occasion.value, run=_describe(run), **asked)
    for notification in notifications:
        notification.project, notification.run, notification.request = run.project, run, request
        notification.event, notification.payload = occasion.value, payload
        notification.save()
        SEND.queue(notification.pk)


def payload_for(project: Project, event: str, **data: object) -> dict[str, Any]:
    about = {"project": {"project_id": str(project.pk), "name": project.name}, **data}
    return {"type": event, "timestamp": timezone.now().isoformat(), "data": scrub(about)}


def _describe(run: Run) -> dict[str, object]:
    pull = pull_request_of(run)
    return {
        "run_id": str(run.pk),
        "url": _url_of(run),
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


def _describe_request(request: PendingRequest) -> dict[str, object]:
    """Its run is the one to answer, which may be a child."""
    return {
        "request_id": str(request.pk),
        "kind": request.kind,
        "message": request.message[:MAX_TEXT_CHARACTERS],
        "run_id": str(request.run_id),
        "url": _url_of(request.run),
    }


def _url_of(run: Run) -> str | None:
    site = settings.AGENTWEAVER_PUBLIC_URL
    return site + run.get_absolute_url() if site else None
