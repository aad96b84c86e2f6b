import secrets
from base64 import b64encode
from collections.abc import Collection

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.views.decorators.debug import sensitive_variables

from projects.base import outbound
from projects.base.secrets.encryption import encrypt
from projects.models import Project, Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.people.audit.recording import record
from projects.refusals import Conflict, Refusal
from runs.ops.callbacks import sending
from runs.ops.callbacks.announcing import payload_for
from runs.ops.callbacks.models import PING, Endpoint, Notification, Occasion
from workflows.library.entries import list_with_templates

MAX_ENDPOINTS = 10


@sensitive_variables()
@transaction.atomic
def add_endpoint(
    user: User,
    project: Project,
    *,
    url: str,
    events: Collection[str],
    workflow_id: str = "",
    allow_private: bool = False,
) -> tuple[Endpoint, str]:
    """Returns the endpoint with its signing secret, which cannot be read again."""
    require_role(user, project, Role.OWNER)
    if allow_private and not user.is_superuser:
        raise PermissionDenied("Only a site admin can allow a private address.")
    outbound.check_url(url, allow_private=allow_private)
    if not events or not set(events) <= set(Occasion.values):
        message = f"Choose one or more of {', '.join(Occasion.values)}."
        raise Refusal("invalid_events", message, field="events")
    if workflow_id and workflow_id not in {entry.id for entry in list_with_templates(project)}:
        message = f"This project has no workflow {workflow_id!r}."
        raise Refusal("workflow_not_found", message, field="workflow_id")
    if project.callbacks.filter(workflow_id=workflow_id).count() >= MAX_ENDPOINTS:
        whose = "A workflow" if workflow_id else "A project"
        raise Conflict("too_many_callbacks", f"{whose} can have {MAX_ENDPOINTS} callbacks.")
    secret = sending.SECRET_PREFIX + b64encode(secrets.token_bytes(32)).decode()
    endpoint = project.callbacks.create(
        url=url,
        events=[event for event in Occasion.values if event in events],
        workflow_id=workflow_id,
        encrypted_secret=encrypt(secret),
        allow_private=allow_private,
    )
    record(
        user,
        "callback.added",
        project,
        endpoint,
        events=endpoint.events,
        workflow=workflow_id or None,
        allow_private=allow_private,
    )
    return endpoint, secret


@transaction.atomic
def remove_endpoint(user: User, endpoint: Endpoint) -> None:
    require_role(user, endpoint.project, Role.OWNER)
    endpoint.delete()
    record(user, "callback.removed", endpoint.project, endpoint)


def ping(user: User, endpoint: Endpoint) -> Notification:
    """Send a test at once, and only once."""
    project = endpoint.project
    require_role(user, project, Role.OWNER)
    notification = project.notifications.create(
        endpoint=endpoint,
        event=PING,
        payload=payload_for(project, PING),
        attempts=1,
        status=Notification.Status.FAILED,
        result="No answer has come.",
    )
    sending.attempt(notification, is_last=True)
    return notification
