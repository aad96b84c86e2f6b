"""Writing to a run's timeline."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F
from django.dispatch import Signal

from projects.base.secrets.masking import mask
from projects.base.secrets.stored import known_secrets
from runs.engine import rows
from runs.models import Event, Run, Step

# Sent with ``run_id`` inside the transaction that adds to that run's timeline.
events_added = Signal()

_batch: ContextVar[tuple[UUID, list[Event]] | None] = ContextVar("batch", default=None)


def emit(run: Run, event_type: str, step: Step | None = None, /, **payload: object) -> None:
    """Append an event. Payload keys are camelCase, as REST clients receive them."""
    if step:
        payload = {"stepId": step.pk, "nodeId": step.node_id, **payload}
    event = Event(run_id=run.pk, step_id=step and step.pk, type=event_type, payload=scrub(payload))
    if (batch := _batch.get()) and batch[0] == run.pk:
        batch[1].append(event)
    else:
        _append(run, [event])


@contextmanager
def emitting_together(run: Run) -> Iterator[None]:
    """Within a transaction: write the run's events in one go, at the end of the block."""
    events: list[Event] = []
    outer = _batch.set((run.pk, events))
    try:
        yield
    finally:
        _batch.reset(outer)
    if events:
        _append(run, events)


@transaction.atomic(savepoint=False)
def _append(run: Run, events: list[Event]) -> None:
    # The instance nearly always knows the last sequence, which spares reading it.
    known = {"id": run.pk, "last_sequence": run.last_sequence}
    if rows.update(Run, known, last_sequence=run.last_sequence + len(events)):
        run.last_sequence += len(events)
    else:
        row = Run.objects.filter(pk=run.pk)
        row.update(last_sequence=F("last_sequence") + len(events))
        run.last_sequence = row.values_list("last_sequence", flat=True).get()
    for sequence, event in enumerate(events, run.last_sequence - len(events) + 1):
        event.sequence = sequence
    rows.insert(*events)
    events_added.send(Run, run_id=run.pk)


def scrub(value: Any, secrets: set[str] | None = None) -> Any:
    """Make a JSON value fit to store and show: no known secret, and no NUL for PostgreSQL."""
    secrets = known_secrets() if secrets is None else secrets
    match value:
        case str():
            return mask(value, secrets).replace("\0", "\ufffd").encode(errors="replace").decode()
        case dict():
            return {scrub(key, secrets): scrub(item, secrets) for key, item in value.items()}
        case list() | tuple():
            return [scrub(item, secrets) for item in value]
    return value
