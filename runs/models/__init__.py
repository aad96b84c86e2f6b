from runs.models.attachment import Attachment
from runs.models.coordination import Coordination, Steering
from runs.models.event import Event
from runs.models.plan import Subtask, WorkPlan
from runs.models.proof import Proof
from runs.models.request import PendingRequest
from runs.models.run import Run
from runs.models.step import JournalEntry, Step

__all__ = [
    "Attachment",
    "Coordination",
    "Event",
    "JournalEntry",
    "PendingRequest",
    "Proof",
    "Run",
    "Steering",
    "Step",
    "Subtask",
    "WorkPlan",
]
