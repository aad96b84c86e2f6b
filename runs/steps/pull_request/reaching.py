"""How a step reaches the repository that its run delivers to, and waits while it cannot."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from projects.repository.forge.errors import RateLimited, Unavailable
from projects.repository.forge.models import Connection, connection_of
from projects.repository.forge.tokens import connection_with
from runs.engine.context import StepContext
from runs.engine.exits import StepFailed
from runs.engine.pin import pinned_workflow
from runs.landing.delivery.models import Delivery
from runs.models import PendingRequest, Run

Kind = PendingRequest.Kind

RETRY_SECONDS = (2, 10, 30, 60, 300, 900)
RATE_LIMIT_SECONDS = (1, 60, 120, 300, 900)


def connection_for(run: Run, delivery: Delivery | None) -> Connection:
    connection = connection_of(run.project)
    if connection is None or (delivery and not delivery.is_reached_by(connection)):
        place = delivery.repository if delivery else "its forge"
        message = f"The project is no longer connected to {place}."
        raise StepFailed("github_not_connected", message)
    if run.is_pinned and (credential := pinned_workflow(run).credential):
        return connection_with(run.project, credential)
    return connection


@contextmanager
def reaching_forge(context: StepContext, delivery: Delivery | None) -> Iterator[Connection]:
    """Trouble that will pass parks the run. A rate limit may last, and costs no retry."""
    connection = connection_for(context.run, delivery)
    try:
        yield connection
    except RateLimited as limit:
        waits = context.step.requests.filter(kind=Kind.RATE_LIMITED).count()
        least = RATE_LIMIT_SECONDS[min(waits, len(RATE_LIMIT_SECONDS) - 1)]
        _park(context, connection, Kind.RATE_LIMITED, limit.message, max(limit.seconds, least))
    except Unavailable as outage:
        waits = context.step.requests.filter(kind=Kind.PROVIDER_RETRY).count()
        if waits >= len(RETRY_SECONDS):
            message = f"Gave up after {waits + 1} tries. {outage.message}"
            raise StepFailed(outage.code, message) from None
        _park(context, connection, Kind.PROVIDER_RETRY, outage.message, RETRY_SECONDS[waits])


def _park(
    context: StepContext, connection: Connection, kind: Kind, message: str, seconds: float
) -> NoReturn:
    key = f"github:{context.step.requests.count()}"
    context.back_off(key, kind, message, seconds, service=connection.forge_name)
