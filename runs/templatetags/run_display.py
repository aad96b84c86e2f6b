"""States, times and output of runs, for any page that shows them."""

from datetime import datetime

from django import template
from rich.text import Text

from projects.templatetags.ui import state
from runs.agents.remembering.reports import read_report
from runs.engine.pull_requests import delivered_earlier
from runs.models import PendingRequest, Proof, Run, Step
from runs.web import spending
from runs.web.diff.comparison import Comparison
from runs.web.pages import states, values
from runs.web.waits import state_of
from workflows.templatetags.workflow_graph import kind_icon

register = template.Library()
register.filter(delivered_earlier)
register.filter(values.shown_context)
register.filter(values.shown_inputs)
register.filter(values.untested_bug)
register.simple_tag(spending.spending_of)


@register.simple_tag
def pull_request_state(name: str) -> str:
    return state(*states.pull_request_state(name))


@register.simple_tag
def run_state(run: Run) -> str:
    return state(*states.run_state(run))


@register.simple_tag
def family_state(run: Run) -> str:
    """With the wait of a child, which costs a query."""
    return state(*state_of(run))


@register.simple_tag
def proof_state(proof: Proof) -> str:
    return state(*states.proof_state(proof))


@register.simple_tag
def setup_changes(request: PendingRequest) -> Comparison:
    base, head = request.details["revisions"]
    return Comparison(request.run, f"setup-{request.pk}", base, head, takes_comments=False)


@register.simple_tag
def caveat(result: str | None) -> str:
    """Mark a proof's result if it let the run go on without being a pass."""
    caveats = {"unverified": states.UNVERIFIED, "flagged": states.FLAGGED}
    return state(*caveats[result]) if result in caveats else ""


@register.simple_tag
def duration(start: datetime | None, end: datetime | None) -> str:
    return (time_taken((end - start).total_seconds()) or "<1 s") if start and end else ""


@register.filter
def time_taken(total_seconds: float) -> str:
    if not total_seconds:
        return ""
    minutes, seconds = divmod(round(total_seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours} h {minutes} min"
    return f"{minutes} min {seconds} s" if minutes else f"{seconds or '<1'} s"


@register.filter
def step_icon(step: Step) -> str:
    """The Coordinator's own steps are no nodes of a workflow."""
    return {"outcome-spec": "target", "work-plan": "network"}.get(step.kind) or kind_icon(step.kind)


@register.filter
def report_notes(report: str) -> str:
    """An agent's report without its commit message, which is shown by itself."""
    return read_report(report).notes


@register.filter
def terminal_text(output: str) -> str:
    """A command's output without its colour codes."""
    text = output.replace("\r\n", "\n").rstrip()
    return Text.from_ansi(text).plain if "\x1b" in text else text
