"""Liveness and readiness. Anyone may ask, so only the log says why the site is not ready."""

import logging
from collections.abc import Callable
from functools import cache
from http import HTTPStatus
from tempfile import TemporaryFile

from django.conf import settings
from django.db import Error
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

logger = logging.getLogger(__name__)


@require_safe
@never_cache
def liveness(request: HttpRequest) -> HttpResponse:
    """Asks nothing of the database, whose outage no restart of this process would mend."""
    return HttpResponse("ok\n", "text/plain")


@require_safe
@never_cache
def readiness(request: HttpRequest) -> HttpResponse:
    if problem := _database_problem() or _disk_problem():
        logger.warning("Not ready. %s", problem)
        return HttpResponse("not ready\n", "text/plain", HTTPStatus.SERVICE_UNAVAILABLE)
    return HttpResponse("ok\n", "text/plain")


PROBES: dict[str, Callable[[HttpRequest], HttpResponse]] = {
    "/healthz": liveness,
    "/readyz": readiness,
}


class ProbeMiddleware(MiddlewareMixin):
    """Comes first, since a load balancer calls in plain HTTP and by an address of its choosing."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        probe = PROBES.get(request.path_info)
        return probe(request) if probe else None


def _database_problem() -> str:
    """A newer schema is none, or an upgrade would take every older server out at once."""
    try:
        applied = set(MigrationRecorder.Migration.objects.values_list("app", "name"))
    except Error as error:
        return f"The database does not answer: {error}"
    if missing := _latest_migrations() - applied:
        return f"The database lacks the migration {'.'.join(min(missing))}."
    return ""


@cache
def _latest_migrations() -> set[tuple[str, str]]:
    return set(MigrationLoader(None).graph.leaf_nodes())


def _disk_problem() -> str:
    try:
        with TemporaryFile(dir=settings.AGENTWEAVER_HOME) as file:
            file.write(b"ready")
    except OSError as error:
        return f"The data directory cannot be written: {error}"
    return ""
