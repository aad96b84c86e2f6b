"""Telling the events that a run caused on a forge from those that people did."""

from django.db.models import Q

from projects.repository.forge.models import Connection
from projects.repository.forge.signing import is_signed
from projects.repository.git import WORK_BRANCH_PREFIX
from runs.landing.delivery.models import PullRequest
from runs.models import Run
from workflows.triggers.events import Payload, dig, storable

_OUR_ACTIONS = ("opened", "synchronize", "edited")


def is_own_event(connection: Connection, event: str, payload: Payload) -> bool:
    """Whether an event is our own push, pull request or comment. ``event`` is its kind.

    A token acts under a person's login, so there the sender tells nothing and the branch decides.
    A person's review of, or comment on, one of our pull requests is their event and not ours.
    """
    sender = str(dig(payload, "sender.login"))
    if connection.uses_app and sender.lower() == connection.login.lower():
        return True
    said = dig(payload, "comment.body") or dig(payload, "review.body")
    if isinstance(said, str) and is_signed(said):
        return True
    # A reply in a thread comes wrapped in a review with no text, where it cannot be signed.
    if not said and str(dig(payload, "review.state")).lower() == "commented":
        ours = [connection.login, *connection.project.named_tokens.values_list("login", flat=True)]
        return sender.lower() in map(str.lower, ours) and bool(run_behind(connection, payload))
    if event == "push" or (event == "pull_request" and payload.get("action") in _OUR_ACTIONS):
        is_ours = _branch_in(connection, payload).startswith(WORK_BRANCH_PREFIX)
        return is_ours or run_behind(connection, payload) is not None
    return False


def run_behind(connection: Connection, payload: Payload) -> Run | None:
    """The last run, of any project, that made the branch or pull request that an event is about."""
    about = Q(head=_branch_in(connection, payload))
    number = dig(payload, "pull_request.number") or dig(payload, "issue.number")
    if isinstance(number, int):
        about |= Q(number=number)
    ours = PullRequest.objects.to(connection).filter(about)
    record = ours.select_related("delivery__run").last()
    return record.delivery.run if record else None


def _branch_in(connection: Connection, payload: Payload) -> str:
    """The branch that was pushed, or a pull request's head unless that is in a fork."""
    if head := dig(payload, "pull_request.head"):
        is_fork = dig(head, "repo.id") not in (None, connection.repository_id)
        branch = None if is_fork else dig(head, "ref")
    else:
        branch = payload.get("ref")
    return storable(branch.removeprefix("refs/heads/")) if isinstance(branch, str) else ""
