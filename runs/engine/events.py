"""Writing to a run's timeline."""

from typing import Any

from django.db import transaction
from django.db.models import F
from django.dispatch import Signal

from projects.providers.masking import known_secrets, mask
from runs.engine import rows
from runs.models import Event, Run, Step

# Sent with ``run_id`` inside the transaction that adds to that run's timeline.
events_added = Signal()


def emit(run: Run, event_type: str, step: Step | None = None, /, **payload: object) -> None:
    """Append an event. Payload keys are camelCase, as REST clients receive them."""
    if step:
        payload = {"stepId": step.pk, "nodeId": step.node_id, **payload}
    event = Event(run_id=run.pk, step_id=step and step.pk, type=event_type, payload=scrub(payload))
    with transaction.atomic(savepoint=False):
        run.last_sequence = event.sequence = _next_sequence(run)
        rows.insert(event)
        events_added.send(Run, run_id=run.pk)


def _next_sequence(run: Run) -> int:
    """The instance nearly always knows the last one, which spares reading it."""
    known = {"id": run.pk, "last_sequence": run.last_sequence}
    if rows.update(Run, known, last_sequence=run.last_sequence + 1):
        return run.last_sequence + 1
    row = Run.objects.filter(pk=run.pk)
    row.update(last_sequence=F("last_sequence") + 1)
    return row.values_list("last_sequence", flat=True).get()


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
