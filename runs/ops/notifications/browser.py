"""What static/js/needs-you-count.js asks for, from every open page."""

import hashlib
from datetime import timedelta

from django.http import JsonResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from projects.people.access import UserRequest
from runs.intake.board.waiting import waiting_on
from runs.models import PendingRequest
from runs.ops.notifications.audience import announced_waits, audience_of, cause_of
from runs.ops.notifications.messages import message_about
from runs.ops.notifications.models import Preferences

# Someone who opens the site in the morning sees the count, and not the night's notifications.
NEWS_FOR = timedelta(minutes=15)
MAX_NOTICES = 5


@require_safe
@never_cache
def count(request: UserRequest) -> JsonResponse:
    """One query. The version changes whenever a wait comes or goes."""
    ids = sorted(waiting_on(request.user).order_by().values_list("pk", flat=True))
    version = hashlib.sha256(repr(ids).encode()).hexdigest()[:16]
    return JsonResponse({"count": len(ids), "version": version})


@require_safe
@never_cache
def notices(request: UserRequest) -> JsonResponse:
    """The newest waits that this person is to hear of. The browser knows which it has shown."""
    user, since = request.user, timezone.now() - NEWS_FOR
    if not Preferences.of(user).browser:
        return JsonResponse({"notices": []})
    waits = announced_waits().filter(pk__in=waiting_on(user).values("pk"))
    first_by_cause: dict[object, PendingRequest] = {}
    for wait in waits.filter(created_at__gte=since).select_related("run__parent"):
        if cause_of(wait) not in first_by_cause and user in audience_of(wait):
            first_by_cause[cause_of(wait)] = wait
    newest = [*first_by_cause.values()][-MAX_NOTICES:]
    return JsonResponse({"notices": [_notice(wait) for wait in newest]})


def _notice(wait: PendingRequest) -> dict[str, str]:
    message = message_about(wait)
    return {"id": str(wait.pk), "title": message.subject, "body": message.text, "url": message.path}
