"""What people do to a project's automation."""

import hashlib
import json
import secrets
from collections.abc import Collection
from uuid import uuid4

from django.db import transaction
from django.utils import timezone

from projects.base.secrets.encryption import encrypt
from projects.models import Project, Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.people.audit.recording import record
from projects.refusals import Conflict, Refusal
from runs.intake.automation import github, schedules
from runs.intake.automation.consent import version_of
from runs.intake.automation.events import Forecast, Offer, dispatch, forecast
from runs.intake.automation.firing import Occasion
from runs.intake.automation.models import Automation, Consent, Firing, Timetable, Webhook
from runs.intake.automation.standing import automated_workflows
from workflows.language import Workflow
from workflows.library.entries import find_workflow
from workflows.triggers.actions import own_workflow
from workflows.triggers.events import (
    KINDS,
    Event,
    InvalidPayload,
    Payload,
    github_event,
    split_name,
)
from workflows.triggers.wording import in_words


@transaction.atomic
def activate(user: User, project: Project, versions: Collection[str] | None = None) -> None:
    """From now on triggers fire, as this owner.

    It confirms the workflows whose ``versions`` the owner was shown. With none given it confirms
    those that are there, unless automation is active already: a script may call this every day.
    """
    automation = _lock(user, project)
    if project.is_demo:
        raise Refusal("demo_is_scripted", "The demo's model knows one task, so it has no triggers.")
    for each in automated_workflows(automation):
        is_agreed = not automation.is_active if versions is None else each.version in versions
        if each.needs_consent and is_agreed and each.workflow:
            _record_consent(user, project, each.workflow)
    automation.activated_at = automation.activated_at or timezone.now()
    automation.activated_by = user
    automation.save()
    schedules.follow(automation)
    record(user, "automation.activated", project)


@transaction.atomic
def deactivate(user: User, project: Project) -> None:
    """Triggers, webhooks and confirmations stay. Slots that pass meanwhile are not made up."""
    automation = _lock(user, project)
    automation.activated_at = automation.activated_by = None
    automation.save()
    Timetable.objects.filter(project=project).delete()
    record(user, "automation.deactivated", project)


@transaction.atomic
def confirm_workflow(user: User, project: Project, workflow_id: str, version: str) -> None:
    _lock(user, project)
    workflow = own_workflow(find_workflow(project, workflow_id))
    if version != version_of(workflow):
        message = f"{workflow_id} has changed since you looked at it. Read it again first."
        raise Conflict("workflow_changed", message)
    _record_consent(user, project, workflow)


@transaction.atomic
def set_comment_policy(user: User, project: Project, *, anyone_may_comment: bool) -> None:
    automation = _lock(user, project)
    automation.anyone_may_comment = anyone_may_comment
    automation.save()
    record(
        user, "automation.comment_policy_changed", project, anyone_may_comment=anyone_may_comment
    )


@transaction.atomic
def issue_webhook(user: User, project: Project, workflow_id: str) -> tuple[Webhook, str]:
    """The workflow's webhook and its new secret. An address that exists stays the same."""
    _lock(user, project)
    if not workflow_id:
        raise Refusal("workflow_required", "Say which workflow the webhook starts.")
    workflow = own_workflow(find_workflow(project, workflow_id))
    secret = secrets.token_urlsafe(32)
    webhook, _ = project.webhooks.update_or_create(
        workflow_id=workflow.id, defaults={"encrypted_secret": encrypt(secret)}
    )
    record(user, "automation.webhook_issued", project, workflow.id)
    return webhook, secret


@transaction.atomic
def delete_webhook(user: User, project: Project, workflow_id: str) -> None:
    _lock(user, project)
    deleted, _ = project.webhooks.filter(workflow_id=workflow_id).delete()
    if deleted:
        record(user, "automation.webhook_deleted", project, workflow_id)


@transaction.atomic
def announce_event(
    user: User,
    project: Project,
    name: str,
    dedupe_key: str = "",
    payload: Payload | None = None,
    inputs: Payload | None = None,
) -> list[Firing]:
    """Fire the workflows that wait for this name. Without a key, each call is a new event."""
    automation = _lock(user, project, Role.CONTRIBUTOR)
    return dispatch(automation, _named_offer(name, dedupe_key, payload, inputs))


def try_event(
    user: User, project: Project, name: str, payload: Payload, inputs: Payload | None = None
) -> list[Forecast]:
    """What each event trigger would make of a sample. Nothing fires, and nothing is kept."""
    require_role(user, project, Role.CONTRIBUTOR)
    automation = Automation.of(project)
    kind, action = split_name(name if name not in KINDS else f"github.{name}")
    if kind not in KINDS:
        return forecast(automation, _named_offer(name, "", payload, inputs))
    try:
        event = github_event(kind, {"action": action, **payload})
    except InvalidPayload as error:
        raise Refusal("invalid_payload", str(error), field="payload") from None
    return forecast(automation, github.offer_for(automation, event, payload))


def _lock(user: User, project: Project, role: Role = Role.OWNER) -> Automation:
    require_role(user, project, role)
    return Automation.lock(project)


def _record_consent(user: User, project: Project, workflow: Workflow) -> None:
    triggers = [in_words(trigger) for trigger in workflow.triggers]
    Consent.objects.update_or_create(
        project=project,
        workflow_id=workflow.id,
        defaults={"version": version_of(workflow), "triggers": triggers, "given_by": user},
    )
    record(user, "automation.workflow_confirmed", project, workflow.id, triggers=triggers)


def _named_offer(
    name: str, dedupe_key: str, payload: Payload | None, inputs: Payload | None
) -> Offer:
    identity = json.dumps([name.casefold(), dedupe_key or uuid4().hex])
    data = json.dumps(payload, ensure_ascii=False, indent=1) if payload else ""
    key = hashlib.sha256(identity.encode()).hexdigest()
    item = json.dumps([payload or {}, inputs or {}], sort_keys=True)
    occasion = Occasion(Firing.Source.EVENT, key, name, item=item, data=data, inputs=inputs)
    return Offer(Event(name), occasion)
