"""When a project's forge is looked at. A timer asks, and a webhook or a run's end asks sooner."""

from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from projects.base.locks import hold
from projects.jobs.tasks import Task
from projects.refusals import Refusal
from projects.repository.forge.errors import RateLimited
from projects.repository.forge.interface import Forge
from projects.repository.forge.models import Connection
from runs.engine.events import scrub
from runs.intake.automation.firing import CLOCK_SKEW
from runs.intake.automation.models import Automation
from runs.intake.forge.models import Poll
from runs.landing.delivery.models import TrackedPullRequest
from runs.models import Run
from workflows.triggers.events import Payload, dig, storable


def _watched() -> QuerySet[Connection]:
    followed = TrackedPullRequest.objects.exclude(due_at=None).values("project")
    automated = Automation.objects.exclude(activated_at=None).values("project")
    return Connection.objects.filter(Q(project__in=followed) | Q(project__in=automated))


def is_needed() -> bool:
    return _watched().exists()


def poll_due() -> None:
    """Every worker has a timer, and together they ask no more often than one."""
    for connection in _watched().exclude(project__poll__next_at__gt=timezone.now()):
        _look_soon(connection.project_id)


POLL_DUE = Task("poll_forges", poll_due)


def poll(project_id: UUID) -> None:
    connection = _watched().filter(project=project_id).select_related("project").first()
    if connection is None:
        return
    folder = connection.project.data_directory
    folder.mkdir(parents=True, exist_ok=True)
    with hold(folder / "poll.lock"):  # Two at once could each post the same reply.
        state, now = Poll.objects.get_or_create(project=connection.project)[0], timezone.now()
        if state.paused_until and state.paused_until > now:
            return
        interval = timedelta(seconds=settings.AGENTWEAVER_FORGE_POLL_SECONDS)
        outcome: dict[str, object] = {"next_at": now + interval * 0.9, "problem": ""}
        try:
            outcome["problem"] = scrub(_look(connection, state))
        except Refusal as refusal:
            outcome["problem"] = scrub(refusal.message)
            if isinstance(refusal, RateLimited):
                until = timezone.now() + timedelta(seconds=refusal.seconds)
                outcome |= {"paused_until": until, "next_at": until}
        Poll.objects.filter(pk=state.pk).update(**outcome)


POLL = Task("poll_forge", poll, at_once=4)


def _look(connection: Connection, state: Poll) -> str:
    """Says what could not be read. Pull requests come first, so that a push is known as a merge."""
    # These are slow to import, and a web process only asks for a look.
    from projects.repository.forge.connecting import forge_of
    from runs.intake.forge.events import Listener
    from runs.intake.forge.tracking import follow_pull_requests

    forge, now = forge_of(connection), timezone.now()
    listener = Listener(forge, state, now)
    followed = connection.project.tracked_pull_requests.exclude(due_at=None)
    followed.exclude(**connection.repository_key).update(due_at=None)
    if state.listening or followed.exists():
        forge.require_spare_requests()
        _follow_rename(forge)
    if followed.exists():
        follow_pull_requests(connection, listener.changed((state.read_until or now) - CLOCK_SKEW))
    return listener.offer_events()


def _follow_rename(forge: Forge) -> None:
    """Git follows no redirect, and each that the API gives counts against the rate limit."""
    connection, names = forge.connection, ("repository", "html_url", "clone_url")
    before = {name: getattr(connection, name) for name in names}
    forge.refresh()
    if (after := {name: getattr(connection, name) for name in names}) != before:
        Connection.objects.filter(pk=connection.pk, **before).update(**after)


def look_after_connecting(connection: Connection) -> None:
    """A pause was the earlier credential's. The project may be back from another repository."""
    Poll.objects.filter(pk=connection.project_id).update(paused_until=None, next_at=None)
    ours = TrackedPullRequest.objects.filter(project=connection.project_id)
    unsettled = ours.filter(**connection.repository_key).exclude(state__in=("merged", "closed"))
    unsettled.update(due_at=timezone.now())


def _look_soon(project_id: UUID) -> None:
    if not POLL.rows.waiting().filter(subject_id=project_id).exists():
        POLL.queue(project_id)


def look_after_run(run: Run) -> None:
    """Its pull request may be owed answers, or have feedback that waited for the run to end."""
    if TrackedPullRequest.objects.filter(deliveries=run.pk).update(due_at=timezone.now()):
        _look_soon(run.project_id)


def look_after_delivery(payload: Payload, *, is_from_gitea: bool) -> None:
    """Nothing in a webhook's delivery is believed here. It only says where to look."""

    def texts(*paths: str) -> list[str]:
        found = (dig(payload, path) for path in paths)
        return [storable(each[:255]) for each in found if isinstance(each, str) and each]

    repository_id = dig(payload, "repository.id")
    if type(repository_id) is not int or not 0 < repository_id < 2**63:
        return
    forge = Connection.Kind.GITEA if is_from_gitea else Connection.Kind.GITHUB
    commits = texts("sha", "check_run.head_sha", "check_suite.head_sha", "workflow_run.head_sha")
    branches = [ref.removeprefix("refs/heads/") for ref in texts("ref")]
    for connection in _watched().filter(forge=forge, repository_id=repository_id):
        tracked = connection.project.tracked_pull_requests.exclude(due_at=None)
        # Whatever else happens to a pull request puts it in the list of what has changed.
        about = tracked.filter(Q(head_commit__in=commits) | Q(base__in=branches))
        if about.update(due_at=timezone.now()) or is_from_gitea or tracked.exists():
            _look_soon(connection.project_id)
