"""What the team's memory makes of a change that has been undone."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import TextField, Value
from django.db.models.functions import Concat

from memory.agent_memory.models import Memory
from memory.records import Trust
from memory.scribe.models import RunLog


def note_revert(run_id: UUID, family: Collection[UUID], commit: str) -> None:
    """Call this in the transaction that hands the revert to the Scribe, who then mirrors it.

    An update tells of what the change did, which is no longer so. What was learned on the way
    still holds, and what an owner has approved is theirs to archive.
    """
    note = f" It was reverted as {commit[:8]}."
    log = RunLog.objects.filter(run_id=run_id).exclude(outcome__contains=note)
    log.update(outcome=Concat("outcome", Value(note), output_field=TextField()))
    updates = Memory.objects.filter(run_id__in=family, type=Memory.Type.UPDATE)
    updates.filter(trust=Trust.PENDING, decision=None).update(is_archived=True)
