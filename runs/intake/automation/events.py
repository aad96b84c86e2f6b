"""Offering an event to the workflows that listen for it."""

from collections.abc import Iterator
from dataclasses import dataclass

from runs.intake.automation.consent import Objection
from runs.intake.automation.firing import Occasion, fire, obstacle, own_entries
from runs.intake.automation.models import Automation, Firing
from workflows.language import EventTrigger
from workflows.library.entries import Entry
from workflows.triggers.events import Event
from workflows.triggers.matching import listens_to, mismatch
from workflows.triggers.text import trigger_of


@dataclass(frozen=True)
class Offer:
    event: Event
    occasion: Occasion
    objection: Objection | None = None
    """What speaks against the event itself, whichever trigger it matches."""


@dataclass(frozen=True)
class Forecast:
    workflow_id: str
    trigger: EventTrigger
    matches: bool
    objection: Objection | None


def dispatch(automation: Automation, offer: Offer) -> list[Firing]:
    """The caller holds ``Automation.lock``."""
    return [
        fire(
            automation,
            entry.id,
            entry,
            offer.occasion,
            _mismatch(trigger, offer) or offer.objection,
        )
        for entry, trigger in _event_triggers(automation)
        if listens_to(trigger, offer.event)
    ]


def forecast(automation: Automation, offer: Offer) -> list[Forecast]:
    """What ``dispatch`` would decide for an event that it has not seen. Nothing is written."""
    forecasts = []
    for entry, trigger in _event_triggers(automation):
        failure = _mismatch(trigger, offer)
        objection = failure or offer.objection
        objection = objection or obstacle(automation, entry, offer.occasion, Firing())
        forecasts.append(Forecast(entry.id, trigger, failure is None, objection))
    return forecasts


def is_awaited(automation: Automation, event: Event) -> bool:
    return any(mismatch(trigger, event) is None for _, trigger in _event_triggers(automation))


def awaited_names(automation: Automation) -> set[str]:
    return {trigger.event_name for _, trigger in _event_triggers(automation)}


def _event_triggers(automation: Automation) -> Iterator[tuple[Entry, EventTrigger]]:
    """A broken file is heard too, if its trigger can be read, so that the log says it is broken."""
    for _, entry in sorted(own_entries(automation.project).items()):
        if trigger := trigger_of(entry.workflow or entry.loaded.sketch, EventTrigger):
            yield entry, trigger if entry.workflow else EventTrigger(trigger.event_name)


def _mismatch(trigger: EventTrigger, offer: Offer) -> Objection | None:
    found = mismatch(trigger, offer.event)
    return Objection(*found) if found else None
