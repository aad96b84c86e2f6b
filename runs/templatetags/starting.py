from django import template

from projects.refusals import Refusal
from projects.web.limits import MAX_UPLOAD_BYTES
from runs.actions.attaching import LIMITS, MAX_ATTACHMENTS
from runs.actions.uncommitted import may_take_uncommitted
from runs.agents.briefs.given import uncommitted_paths
from runs.models import Run

register = template.Library()
register.filter(may_take_uncommitted)


@register.simple_tag
def attachment_limits() -> dict[str, str]:
    return {"files": str(MAX_ATTACHMENTS), "bytes": str(MAX_UPLOAD_BYTES), "words": LIMITS}


@register.filter
def uncommitted_files(run: Run) -> list[str]:
    try:
        return uncommitted_paths(run)
    except Refusal:  # The page says that the repository has gone.
        return []
