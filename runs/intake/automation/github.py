"""Deliveries from GitHub. They are judged in memory, so that no comment is ever written down."""

from dataclasses import replace
from datetime import timedelta
from urllib.parse import quote

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from projects.models import Project
from projects.repository.forge.connecting import forge_of
from projects.repository.forge.errors import ForgeError, Unavailable
from projects.repository.forge.models import Connection, Server, connection_of, projects_for
from runs.intake.automation.consent import Objection
from runs.intake.automation.events import Offer, dispatch, is_awaited
from runs.intake.automation.firing import DUPLICATE, UNVERIFIED, Occasion
from runs.intake.automation.models import Automation, Firing, Receipt
from runs.landing.delivery.models import PullRequest
from runs.landing.delivery.own_events import is_own_event, run_behind
from runs.models import Run
from workflows.triggers.events import Event, Facts, InvalidPayload, Payload, dig, github_event

RECEIPT_LIFETIME = timedelta(days=90)
MAX_COMMITS = 500
SEEN_BEFORE = Objection(DUPLICATE, "The same event came before, under another delivery id.")


class Replayed(Exception):
    """This very delivery has been dealt with."""


def receive(delivery_id: str, kind: str, payload: Payload) -> list[Firing]:
    event = github_event(kind, payload)
    facts = _facts(event)
    if not (facts.repository and facts.repository_id):
        raise InvalidPayload("The payload needs a valid repository.full_name and repository.id.")
    # Judging may ask GitHub, so it comes before any lock.
    offers = {each: offer_for(Automation.of(each), event, payload) for each in _projects_of(facts)}
    return _record(delivery_id, facts, offers)


@transaction.atomic
def _record(delivery_id: str, facts: Facts, offers: dict[Project, Offer]) -> list[Firing]:
    """The receipt shares the firings' commit, so a delivery that fails can be sent again."""
    is_repeat = Receipt.objects.filter(fingerprint=facts.fingerprint).exists()
    _, is_new = Receipt.objects.get_or_create(
        delivery_id=delivery_id, defaults={"fingerprint": facts.fingerprint}
    )
    if not is_new:
        raise Replayed
    Receipt.objects.filter(received_at__lt=timezone.now() - RECEIPT_LIFETIME).delete()
    firings = []
    for project, offer in offers.items():
        firings += dispatch(
            Automation.lock(project), replace(offer, objection=SEEN_BEFORE) if is_repeat else offer
        )
    return firings


def offer_for(
    automation: Automation, event: Event, payload: Payload, *, is_polled: bool = False
) -> Offer:
    facts, connection = _facts(event), connection_of(automation.project)
    occasion = Occasion(
        Firing.Source.GITHUB,
        facts.fingerprint,
        event.name,
        likeness=facts.likeness,
        at=facts.at,
        is_polled=is_polled,
    )
    if connection is None:
        objection = Objection("not_connected", "The project is not connected to GitHub or Gitea.")
        return Offer(event, occasion, objection)
    named = {"ref": facts.ref, "commit": facts.commit, "tag": facts.tag}
    occasion = replace(
        occasion,
        subject=connection.repository + (f"#{facts.number}" if facts.number else ""),
        url=_address(connection, facts),
        number=facts.number,
        item=f"#{facts.number}" if facts.number else facts.ref or facts.tag or facts.fingerprint,
        data="" if facts.number else "\n".join(f"{k}: {v}" for k, v in named.items() if v),
        depth=_depth_of(_cause_of(connection, payload)) + 1,
    )
    try:
        return Offer(event, occasion, _objection(automation, connection, event, payload))
    except ForgeError as error:
        if is_polled and isinstance(error, Unavailable):
            raise  # The next look asks again.
        reason = f"It is not known whether the comment's author has access. {error.message}"
        return Offer(event, occasion, Objection(UNVERIFIED, reason))


def _facts(event: Event) -> Facts:
    assert event.facts is not None
    return event.facts


def _projects_of(facts: Facts) -> list[Project]:
    """By id too, which outlasts a new name. In one order, since each is locked in turn."""
    projects = projects_for(facts.repository)
    if facts.repository_id is not None:
        projects |= Project.objects.filter(
            connection__repository_id=facts.repository_id,
            connection__api_base=Server.current().api_base,
        )
    return list(projects.order_by("pk"))


def _objection(
    automation: Automation, connection: Connection, event: Event, payload: Payload
) -> Objection | None:
    facts = _facts(event)
    if facts.repository_id not in (None, connection.repository_id):
        reason = f"The event is from another repository than the {connection} that was connected."
        return Objection("other_repository", reason)
    if connection.problem:
        return Objection(UNVERIFIED, f"The last check failed. {connection.problem}")
    if is_own_event(connection, facts.kind, payload):
        return Objection("own_event", "Agentweaver caused this event itself.")
    if facts.is_deletion:
        return Objection("ref_deleted", "The push deleted its branch or tag.")
    is_trusted = facts.is_by_collaborator or automation.anyone_may_comment
    # Strangers' comments that no trigger waits for must not use up the rate limit.
    if facts.kind == "issue_comment" and not is_trusted:
        login = facts.commenter if is_awaited(automation, event) else ""
        if not (login and forge_of(connection).may_write(login)):
            return Objection("not_a_collaborator", "The comment's author is not a collaborator.")
    return None


def _address(connection: Connection, facts: Facts) -> str:
    """Built here, so that no link in a task or in the log is of a sender's choosing."""
    if facts.kind == "discussion":
        return f"{connection.html_url}/discussions/{facts.number}"
    if facts.number:
        return connection.page_of(facts.number, is_pull=facts.is_about_pull)
    if facts.kind == "push" and facts.commit.strip("0"):
        return f"{connection.html_url}/commit/{quote(facts.commit[:64], safe='')}"
    return f"{connection.html_url}/releases" if facts.kind == "release" else connection.html_url


def _cause_of(connection: Connection, payload: Payload) -> Run | None:
    """The run whose pull request the event is about, or whose commit a push has merged."""
    if run := run_behind(connection, payload):
        return run
    commits = payload.get("commits")
    ids = [dig(each, "id") for each in commits[-MAX_COMMITS:]] if isinstance(commits, list) else []
    ids = [each for each in ids if isinstance(each, str) and each.isalnum()]
    among = Q(commit__in=ids) | Q(delivery__tracked__merge_commit__in=ids)
    merged = PullRequest.objects.to(connection).filter(among).last()
    return merged.delivery.run if merged else None


def _depth_of(run: Run | None) -> int:
    """Retries share their first try's budget, and that is the run which the task knows."""
    firing = Firing.objects.filter(task__run__budget_id=run.budget_id).first() if run else None
    return firing.depth if firing else 0
