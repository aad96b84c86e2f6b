"""Runs that other runs start. They act as the same person, and draw on the same budget."""

from collections.abc import Mapping
from datetime import timedelta

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone

from projects.models import Project
from projects.people.accounts.models import User
from projects.refusals import Conflict
from runs.actions.starting import Given, start_run
from runs.engine.events import emit
from runs.intake.automation.consent import needs_consent
from runs.intake.automation.models import Firing
from runs.models import Event, Run
from workflows.library.entries import find_workflow

DELEGATED = "run.delegated"
MAX_DEPTH = 2
MAX_PER_BUDGET = 5
MAX_PER_HOUR = 20


def starter_of(run: Run) -> User:
    """The person whose rights a run's agents have, for as long as that person has them."""
    user = (run.parent or run).created_by
    if user is None or not user.is_active:
        raise PermissionDenied("The person who started this run no longer has an account.")
    return user


@transaction.atomic
def delegate_run(origin: Run, workflow_id: str, task: str, inputs: Mapping[str, object]) -> Run:
    """Walk a saved workflow as drawn. The new run inherits no approval of any kind."""
    project, user = origin.project, starter_of(origin)
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)
    entry = find_workflow(project, workflow_id)
    was_triggered = Firing.objects.filter(task__run__budget_id=origin.budget_id).exists()
    if was_triggered and not entry.is_built_in and needs_consent(project, entry.valid_workflow()):
        message = f"A trigger began this work, and no owner has confirmed {entry.id} for that."
        raise Conflict("unconfirmed", message)
    depth = _depth_of(origin) + 1
    _require_below_limit(origin, depth)
    given = Given(entry.valid_workflow().base_branch or origin.target_branch)
    run = start_run(user, project, task, entry, model=origin.model, inputs=inputs, given=given)
    run.budget_id = origin.budget_id
    run.save(update_fields=["budget_id"])
    emit(run, DELEGATED, runId=str(origin.pk), title=origin.title, depth=depth)
    return run


def _depth_of(run: Run) -> int:
    """How many runs lie between this one and a person's. A child or a retry has its first run's."""
    while earlier := run.parent or run.retried_from:
        run = earlier
    event = run.events.filter(type=DELEGATED).first()
    return int(event.payload["depth"]) if event else 0


def _require_below_limit(origin: Run, depth: int) -> None:
    started = Event.objects.filter(type=DELEGATED, run__project=origin.project)
    recent = started.filter(run__created_at__gt=timezone.now() - timedelta(hours=1))
    if depth > MAX_DEPTH:
        raise Conflict("chain_too_deep", f"A chain of runs that agents start ends at {MAX_DEPTH}.")
    if started.filter(run__budget_id=origin.budget_id).count() >= MAX_PER_BUDGET:
        raise Conflict("rate_capped", f"Agents have started {MAX_PER_BUDGET} runs on this budget.")
    if recent.count() >= MAX_PER_HOUR:
        raise Conflict("rate_capped", f"Agents have started {MAX_PER_HOUR} runs in the last hour.")
