"""Following the pull requests that a project's runs have opened, until each is merged or closed."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import TextField, Value
from django.db.models.functions import Cast, Concat
from django.utils import timezone

from memory.mirror.queueing import mirror_soon
from projects.refusals import Refusal
from projects.repository.forge.connecting import forge_of
from projects.repository.forge.errors import Unavailable, stops_everything
from projects.repository.forge.interface import Item, Pull
from projects.repository.forge.models import Connection
from runs.agents.remembering.handover import note_merged_revert
from runs.engine.cancelling import request_cancel
from runs.engine.events import emit, scrub
from runs.engine.lease import lock
from runs.intake.forge.reading import Reading
from runs.intake.forge.replies import report_rounds
from runs.intake.forge.rounds import start_round
from runs.landing.delivery.models import Feedback, TrackedPullRequest
from runs.models import Run
from runs.steps.pull_request.reaching import connection_for

State = TrackedPullRequest.State

LIVELY_FOR = timedelta(hours=1)
"""After a push or a change of state, while CI is likely to report."""
QUIET_INTERVALS = 10
CLOSED_FOR = timedelta(days=7)
"""So long a closed one is still looked at, in case it is opened again."""


def follow_pull_requests(connection: Connection, changed: list[Item]) -> None:
    now, project = timezone.now(), connection.project
    ours = project.tracked_pull_requests.filter(**connection.repository_key)
    numbers = [item.number for item in changed if item.is_pull]
    ours.filter(number__in=numbers).exclude(state=State.MERGED).update(due_at=now)
    for tracked in ours.filter(due_at__lte=now).order_by("due_at"):
        try:
            problem, is_lively = _follow(tracked)
        except Refusal as refusal:
            if stops_everything(refusal):
                raise
            problem, is_lively = refusal.message, isinstance(refusal, Unavailable)
        _note_problem(tracked, scrub(problem))
        # A run's end or a webhook may have asked for another look meanwhile.
        unasked = TrackedPullRequest.objects.filter(pk=tracked.pk, due_at=tracked.due_at)
        unasked.update(due_at=_next_look(tracked, is_lively))


def _follow(tracked: TrackedPullRequest) -> tuple[str, bool]:
    """What stands in the way, if anything, and whether more is about to happen."""
    last = tracked.pushes().select_related("delivery__run__project").last()
    if last is None:
        return "The run that opened it has been deleted.", False
    forge = forge_of(connection_for(last.delivery.run, last.delivery))
    forge.require_spare_requests()
    reading = Reading(forge, forge.pull(tracked.number))
    _note_state(tracked, reading.pull, reading.state)
    report_rounds(reading, tracked)
    if not tracked.is_open:
        return "", False
    problem = start_round(reading, tracked) or reading.problem
    return problem, any(check.state == "pending" for check in reading.checks)


def _next_look(tracked: TrackedPullRequest, is_lively: bool) -> datetime | None:
    now = timezone.now()
    age = now - tracked.changed_at
    if tracked.state == State.MERGED or (tracked.state == State.CLOSED and age > CLOSED_FOR):
        return None
    if tracked.is_open and (is_lively or age < LIVELY_FOR):
        return now
    return now + timedelta(seconds=settings.AGENTWEAVER_FORGE_POLL_SECONDS * QUIET_INTERVALS)


@transaction.atomic
def _note_state(tracked: TrackedPullRequest, pull: Pull, state: str) -> None:
    facts: dict[str, object] = {"state": state, "base": scrub(pull.base), "is_draft": pull.is_draft}
    facts |= {"head_commit": pull.head_commit, "merge_commit": pull.merge_commit}
    if all(getattr(tracked, name) == value for name, value in facts.items()):
        return
    runs, is_news = _locked_runs(tracked), state != tracked.state
    TrackedPullRequest.objects.filter(pk=tracked.pk).update(changed_at=timezone.now(), **facts)
    tracked.refresh_from_db(fields=["changed_at", *facts])
    for run in runs if is_news else ():
        _announce(run, tracked)
        is_idle_round = run.delivery.round_id and not (run.ended_at or run.taken_over_at)
        if is_idle_round and not tracked.is_open and not run.delivery.pull_requests.exists():
            request_cancel(run, "pull_request_closed")
            # Under other keys, it is taken up anew if the pull request is opened again.
            feedback = Feedback.objects.filter(round=run.delivery.round_id)
            feedback.update(key=Concat(Value("dropped:"), Cast("pk", TextField())))
        if state == State.MERGED and run.reverts_id and not run.follows_id:
            note_merged_revert(run, pull.merge_commit)
            mirror_soon(run.project)


def _note_problem(tracked: TrackedPullRequest, problem: str) -> None:
    if problem != tracked.problem:
        with transaction.atomic():
            runs = _locked_runs(tracked)
            TrackedPullRequest.objects.filter(pk=tracked.pk).update(problem=problem)
            tracked.problem = problem
            for run in runs:
                _announce(run, tracked)


def _announce(run: Run, tracked: TrackedPullRequest) -> None:
    facts = {name: getattr(tracked, name) for name in ("number", "url", "state", "problem")}
    emit(run, "pull_request.updated", **facts)


def _locked_runs(tracked: TrackedPullRequest) -> list[Run]:
    """Oldest first. A worker too locks its run before the pull request's row."""
    runs = list(Run.objects.filter(delivery__tracked=tracked).order_by("created_at"))
    for run in runs:
        lock(run)
    return runs
