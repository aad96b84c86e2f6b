from django import template

from runs.web.diff.run_changes import RunChanges
from runs.web.pages.run_page import RunPage

register = template.Library()


@register.simple_tag
def run_changes(page: RunPage) -> RunChanges:
    return RunChanges(page.user, page.run, page.review, page.can_review)
