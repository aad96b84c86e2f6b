from django import template

from projects.models import Project
from runs.intake.automation.consent import project_objection, workflow_objection
from runs.intake.automation.models import Automation
from workflows.library.entries import Entry

register = template.Library()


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
