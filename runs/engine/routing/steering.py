"""What a person says to a run reaches an author, though it came when the work was done."""

from django.db.models import QuerySet

from runs.models import Event, Run, Step

FEEDBACK = "The person said more after this work was done. Their words follow."
HELD_BACK = "The person has said more, so the change goes back to its author first."


def hearings(run: Run) -> QuerySet[Event]:
    """A reviewer hears steering too, but cannot act on it."""
    able = (*Step.AUTHORING, "outcome-spec", "work-plan")
    family = Run.objects.family_of(run.pk)
    return Event.objects.filter(run__in=family, type="agent.steered", step__kind__in=able)


def has_unheard_steering(run: Run) -> bool:
    """Once an author's step has begun after it, it has had its chance, so no loop can form."""
    if (latest := run.steering.last()) is None:
        return False
    authors = Step.objects.filter(run__in=Run.objects.family_of(run.pk), kind__in=Step.AUTHORING)
    heard = hearings(run).filter(payload__steeringId=latest.pk, step__in=authors)
    return not (heard.exists() or authors.filter(started_at__gt=latest.created_at).exists())
