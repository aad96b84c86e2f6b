"""How a project's automation stands: what would fire, and what is still missing."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial

from django.conf import settings
from django.urls import reverse

from projects.models import Project
from projects.repository.forge.models import connection_of
from runs.intake.automation import consent
from runs.intake.automation.consent import Objection
from runs.intake.automation.firing import own_entries
from runs.intake.automation.models import Automation, Consent, Timetable, Webhook
from runs.intake.automation.schedules import next_slots
from runs.intake.board.models import Board
from runs.intake.forge.models import Poll
from runs.web.starting.readiness import assess
from workflows.language import EventTrigger, Schedule, Workflow
from workflows.library.listing import listed_workflows
from workflows.triggers.events import is_polled, split_name
from workflows.triggers.text import trigger_of

READY, MISSING, ADVICE = "ready", "missing", "advice"


@dataclass(frozen=True)
class Automated:
    """A workflow that has a trigger or a webhook."""

    id: str
    workflow: Workflow | None
    webhook: Webhook | None
    objection: Objection | None
    consent: Consent | None
    next_slot: datetime | None

    @property
    def version(self) -> str:
        return consent.version_of(self.workflow) if self.workflow else ""

    @property
    def needs_consent(self) -> bool:
        return self.objection is not None and self.objection.code == "unconfirmed"

    @property
    def forge_event(self) -> str:
        """The name of the forge's event that it waits for, if any."""
        trigger = trigger_of(self.workflow, EventTrigger)
        return trigger.event_name if trigger and split_name(trigger.event_name)[0] else ""


@dataclass(frozen=True)
class Check:
    id: str
    label: str
    status: str
    detail: str
    url: str = ""


def automated_workflows(automation: Automation) -> list[Automated]:
    project = automation.project
    entries = own_entries(project)
    webhooks = {each.workflow_id: each for each in project.webhooks.all()}
    followed = {*Timetable.objects.filter(project=project).values_list("workflow_id", flat=True)}
    triggered = {key for key, e in entries.items() if e.loaded.sketch and e.loaded.sketch.triggers}
    found = []
    for workflow_id in sorted(triggered | webhooks.keys() | (followed & entries.keys())):
        entry = entries.get(workflow_id)
        workflow = entry.workflow if entry else None
        schedule = trigger_of(workflow, Schedule)
        slots = next_slots(project, workflow_id, schedule, 1) if schedule else []
        found.append(
            Automated(
                workflow_id,
                workflow,
                webhooks.get(workflow_id),
                consent.workflow_objection(project, entry),
                consent.consent_to(project, workflow_id),
                slots[0] if slots else None,
            )
        )
    return found


def checks(project: Project, automated: list[Automated]) -> list[Check]:
    check, readiness = partial(_check, project), assess(project)
    no_commit = "The repository has no commit to start from." if readiness.is_empty else ""
    repository = readiness.repository_problem or readiness.settings_problem or no_commit
    ids = {each.id for each in automated}
    listed = [each for each in listed_workflows(project) if each.entry.id in ids]
    roles = ", ".join(sorted({role for each in listed for role in each.missing_roles}))
    nobody = "" if project.members.assignable().exists() else "It has no members."
    squad = f"It lacks {roles}." if roles else nobody
    no_trigger = "" if automated else "No workflow has one. Duplicate a built-in, then add one."
    found = [
        check(
            "triggers", "Triggers", no_trigger, "At least one workflow has one.", "workflows:list"
        ),
        check(
            "repository", "Repository", repository, "Runs can start from it.", "projects:settings"
        ),
        check("model", "Model", readiness.model_problem, "One is set up.", "squads:models"),
        check("squad", "Squad", squad, "No needed role is missing.", "squads:team"),
    ]
    if events := [each.forge_event for each in automated if each.forge_event]:
        found += _forge_checks(project, events)
    return [*found, _pickup_check(project)]


def _forge_checks(project: Project, events: list[str]) -> list[Check]:
    check, connection = partial(_check, project), connection_of(project)
    problem = connection.problem if connection else "Such events need a connected repository."
    problem = problem or Poll.problem_of(project)
    unseen = ", ".join(name for name in events if not is_polled(*split_name(name)))
    arriving = "They are polled for, so no public address is needed."
    if connection and not connection.is_on_github:
        missing = unseen and f"{connection.forge_name} does not report {unseen}."
    elif settings.AGENTWEAVER_GITHUB_WEBHOOK_SECRET:
        missing, arriving = "", "They are polled for, and the server can verify a webhook's too."
    else:
        missing = unseen and f"{unseen} needs a webhook. Set AGENTWEAVER_GITHUB_WEBHOOK_SECRET."
    return [
        check("github", "Forge access", problem, f"Connected to {connection}.", "forge:settings"),
        check("github_webhook", "Events", missing, arriving),
    ]


def _pickup_check(project: Project) -> Check:
    board, status = Board.of(project), ADVICE
    if board.pickup_auto_approve_tools:
        detail = "Commands are approved automatically, even in a run that a stranger's issue began."
    else:
        status, detail = READY, "Runs begin by themselves. A person still reviews each change."
    return Check("pickup", "Pickup", status, detail, reverse("board:settings", args=[project.pk]))


def _check(
    project: Project, check_id: str, label: str, problem: str, all_well: str, page: str = ""
) -> Check:
    url = page and reverse(page, args=[project.pk])
    return Check(check_id, label, MISSING if problem else READY, problem or all_well, url)
