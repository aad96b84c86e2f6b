"""What an owner has agreed to, and so what may run in their name.

Activating covers the files of a project that lives here, since only its members write them. A
cloned project's files are written by whoever can push. There each version needs an owner's word,
for a new prompt under an old trigger is as much a stranger's as a new trigger.
"""

import hashlib
from typing import NamedTuple

from projects.models import Project, Role
from runs.intake.automation.models import Automation, Consent
from workflows.language import Workflow, dump
from workflows.language.calls import with_called
from workflows.library.entries import Entry


class Objection(NamedTuple):
    code: str
    reason: str


def version_of(workflow: Workflow) -> str:
    """Names what it means, with those that it calls. Comments and layout are no part of that."""
    return f"sha256:{hashlib.sha256(with_called(dump(workflow), workflow).encode()).hexdigest()}"


def consent_to(project: Project, workflow_id: str) -> Consent | None:
    return Consent.objects.filter(project=project, workflow_id=workflow_id).first()


def needs_consent(project: Project, workflow: Workflow) -> bool:
    if project.origin != Project.Origin.CLONED:
        return False
    consent = consent_to(project, workflow.id)
    return consent is None or consent.version != version_of(workflow)


def project_objection(automation: Automation) -> Objection | None:
    user = automation.activated_by
    if not automation.is_active:
        return Objection("inactive", "Automation is not active.")
    if not (user and user.is_active and automation.project.role_of(user) == Role.OWNER):
        who = user or "The person"
        reason = f"{who}, who activated automation, is no longer an owner. Activate it again."
        return Objection("owner_lost", reason)
    return None


def workflow_objection(project: Project, entry: Entry | None) -> Objection | None:
    if entry is None or entry.is_built_in:
        return Objection("workflow_not_found", "The project no longer has this workflow's file.")
    if entry.workflow is None:
        return Objection("workflow_invalid", f"{entry.source} is invalid. {entry.loaded.errors[0]}")
    if not entry.workflow.active:
        return Objection("workflow_inactive", f"The workflow is inactive, by {entry.source}.")
    if entry.workflow.template:
        return Objection(
            "workflow_is_template", "A template never fires. Add the trigger to an instance."
        )
    if needs_consent(project, entry.workflow):
        return Objection("unconfirmed", "No owner has confirmed this version of the workflow.")
    return None
