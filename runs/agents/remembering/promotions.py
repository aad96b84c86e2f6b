"""What the Coordinator promoted binds once an owner has chosen it and the run has completed."""

from django.core.exceptions import PermissionDenied

from memory.decisions.inbox import merge_entry
from memory.decisions.models import InboxEntry
from projects.refusals import Refusal
from runs.engine.context import StepContext
from runs.engine.routing.moves import ending_of
from runs.models import PendingRequest, Run


def promoted_decisions(run: Run) -> list[dict[str, object]]:
    """As a review shows them."""
    return [{"id": entry.pk, **entry.wording} for entry in InboxEntry.objects.promoted_in(run.pk)]


def enact_promotions(context: StepContext) -> None:
    """At a terminal, in the name of the last reviewer. The rest waits in the inbox."""
    run = context.run
    entries = list(InboxEntry.objects.promoted_in(run.pk))
    if not (entries and _completes(context)):
        return
    reviews = run.requests.filter(kind=PendingRequest.Kind.REVIEW).order_by("-created_at")
    last = next((each for each in reviews if each.approves_tree and each.answer), None)
    for entry in entries:
        text = f'The proposal "{entry.title}" waits in Team Memory for an owner.'
        if last and last.answered_by and entry.pk in last.answer.get("decisions", ()):
            try:
                merge_entry(last.answered_by, entry)
                text = f'The decision "{entry.title}" now binds every agent.'
            except (Refusal, PermissionDenied) as refusal:
                text = f"{refusal} {text}"
        context.emit("workflow.note", text=text)


def _completes(context: StepContext) -> bool:
    run = context.run
    cause = run.steps.exclude(pk=context.step.pk).last()
    ending = ending_of(run, context.node.outcome, cause and run.steps.deciding(cause))
    return ending.status not in (Run.Status.DECLINED, Run.Status.FAILED)
