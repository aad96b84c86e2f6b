from datetime import datetime

from django import template

from projects.models import Project
from runs.intake.automation.consent import project_objection, workflow_objection
from runs.intake.automation.models import Automation
from runs.intake.automation.schedules import next_slots
from workflows.language import Schedule
from workflows.library.entries import Entry

register = template.Library()

SLOTS_SHOWN = 5


@register.simple_tag
def next_firings(project: Project, workflow_id: str, schedule: Schedule) -> list[datetime]:
    return next_slots(project, workflow_id, schedule, SLOTS_SHOWN)


@register.filter
def local_slot(slot: datetime) -> str:
    """In the schedule's time zone, which Django's own filter would replace."""
    return f"{slot:%a %d %b %Y, %H:%M %Z}"


@register.inclusion_tag("runs/intake/automation/triggers.html")
def workflow_triggers(project: Project, entry: Entry) -> dict[str, object]:
    """List items: what starts the workflow by itself, and what keeps that from happening."""
    triggers = entry.workflow.triggers if entry.workflow else ()
    has_webhook = not entry.is_built_in and project.webhooks.filter(workflow_id=entry.id).exists()
    objection = None
    if triggers or has_webhook:
        objection = project_objection(Automation.of(project)) or workflow_objection(project, entry)
    return {
        "project": project,
        "triggers": triggers,
        "has_webhook": has_webhook,
        "objection": objection,
    }
