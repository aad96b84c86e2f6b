"""What the Coordinator promoted binds once a reviewer has chosen it and the run has completed."""

from memory import credentials
from memory.decisions.inbox import merge_entry
from memory.decisions.models import InboxEntry
from projects.refusals import Refusal
from runs.engine.context import StepContext
from runs.models import PendingRequest, Run


def promoted_decisions(run: Run) -> list[dict[str, object]]:
    """As a review shows them."""
    return [{"id": entry.pk, **entry.wording} for entry in InboxEntry.objects.promoted_in(run.pk)]


def enact_promotions(context: StepContext) -> None:
    """The last review of the change decides. What it did not choose waits for an owner."""
    run = context.run
    if not (entries := list(InboxEntry.objects.promoted_in(run.pk))):
        return
    reviews = run.requests.filter(kind=PendingRequest.Kind.REVIEW).order_by("created_at")
    answers = [each.answer for each in reviews if each.approves_tree and each.answer]
    chosen = answers[-1].get("decisions", ()) if answers else ()
    for entry in entries:
        text = f'The proposal "{entry.title}" waits in Team Memory for an owner.'
        if entry.pk in chosen:
            try:
                author = credentials.issue(run.project, entry.agent_name, run.pk)
                merge_entry(credentials.verify(author), entry)
                text = f'The decision "{entry.title}" now binds every agent.'
            except Refusal as refusal:
                text = f"{refusal.message} {text}"
        context.emit("workflow.note", text=text)
