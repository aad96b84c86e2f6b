"""What people have said to a run in flight, and which agents have heard it."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from runs.models import Event, Run, Steering


class Word(NamedTuple):
    steering: Steering
    heard: list[tuple[str, datetime]]
    """Each agent, and when it first heard."""


def steering_of(run: Run) -> list[Word]:
    """A parent shows what was said to its children, and a child what was said to its parent."""
    family = Run.objects.family_of(run.pk)
    addressed = Steering.objects.filter(
        run__in=[*family.values_list("pk", flat=True), run.parent_id]
    )
    if run.ended_at:
        addressed = addressed.filter(created_at__lt=run.ended_at)
    if not (said := list(addressed.select_related("run", "created_by"))):
        return []
    heard: dict[int, dict[str, datetime]] = defaultdict(dict)
    hearings = Event.objects.filter(run__in=family, type="agent.steered").order_by("created_at")
    for payload, agent, moment in hearings.values_list("payload", "step__agent_name", "created_at"):
        heard[payload["steeringId"]].setdefault(agent, moment)
    return [Word(steering, list(heard[steering.pk].items())) for steering in said]
