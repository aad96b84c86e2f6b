from runs.models.event import Event
from runs.models.proof import Proof
from runs.models.request import PendingRequest
from runs.models.run import Run
from runs.models.step import JournalEntry, Step

__all__ = ["Event", "JournalEntry", "PendingRequest", "Proof", "Run", "Step"]
