"""A step's record is masked for people. An agent that is told of it gets the text as it was."""

import hashlib
import json

from django.db.models import Q

from runs.engine.context import StepContext
from runs.engine.events import scrub
from runs.guardrails.matching import MARK_OPENING
from runs.guardrails.screening import Screen
from runs.models import JournalEntry, Run

_KEY = "original-of-masked:"


def mask_for_record(context: StepContext, text: str) -> str:
    """What a command or a tool gave, fit for a step's output or a proof's note."""
    original: str = scrub(text)
    masked = Screen(context).shown(original)
    if masked != original:
        digest = hashlib.sha256(original.encode()).hexdigest()[:16]
        context.journal.once(_KEY + digest, lambda: [masked, original])
    return masked


def unmasked(run: Run, text: str) -> str:
    """A step's output or feedback, with the originals back in it. The latest one wins."""
    if MARK_OPENING not in text:
        return text
    of_run = Q(step__run=run) | Q(step__in=run.steps.values("original"))
    entries = JournalEntry.objects.filter(of_run, key__contains=_KEY).order_by("-pk")
    for masked, original in map(json.loads, entries.values_list("value", flat=True)):
        text = text.replace(masked, original)
    return text
