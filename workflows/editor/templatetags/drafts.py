from django import template
from django.db.models import F, Q, QuerySet

from projects.models import Project
from projects.people.accounts.models import User
from workflows.editor.models import Draft

register = template.Library()


@register.simple_tag
def unsaved_drafts(user: User, project: Project) -> QuerySet[Draft]:
    drafts = project.drafts.filter(user=user)
    return drafts.filter(Q(workflow_id="") | ~Q(text=F("saved_text")))
