"""The limits on requests a minute, counted in the database so that all processes share it.

A write for each request would make every read wait on the engine's transactions. So a process
takes its requests from the caller's allowance a few at a time, and hands them out from memory.
"""

import threading
import time
from collections import Counter
from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.core.cache import cache
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from projects.people.accounts.models import RequestCount, User
from projects.refusals import TooManyRequests
from projects.web.errors import try_later

BATCHES_A_MINUTE = 50
# A client may wrap one tool call in three more messages. The call's own limit is to come first.
MCP_MESSAGES_PER_CALL = 4
FAILED_SIGN_INS_A_MINUTE = 20


class Limiter:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._minute = 0
        self._in_hand: Counter[str] = Counter()
        self._spent: set[str] = set()

    def admit(self, caller: str, now: float, times: int = 1) -> None:
        if not (limit := settings.AGENTWEAVER_API_REQUESTS_PER_MINUTE * times):
            return
        minute, second = divmod(int(now), 60)
        with self._lock:
            if minute != self._minute:
                self._minute, self._in_hand, self._spent = minute, Counter(), set()
            in_hand, spent = self._in_hand, self._spent
            if in_hand[caller]:
                in_hand[caller] -= 1
                return
        if caller in spent or not (taken := _take_batch(caller, minute, limit)):
            spent.add(caller)
            raise _too_many(f"{limit:,} requests", second)
        with self._lock:
            in_hand[caller] += taken - 1


@transaction.atomic
def _take_batch(caller: str, minute: int, limit: int) -> int:
    counts = RequestCount.objects.select_for_update()
    count, is_new = counts.get_or_create(caller=caller, minute=minute)
    if is_new:
        RequestCount.objects.filter(minute__lt=minute - 1).delete()
    batch = min(max(limit // BATCHES_A_MINUTE, 1), max(limit - count.taken, 0))
    count.taken += batch
    count.save(update_fields=["taken"])
    return batch


def _too_many(limit: str, second: int) -> TooManyRequests:
    message = f"The limit is {limit} a minute. Try again in {60 - second} s."
    return TooManyRequests(message, retry_after=60 - second)


_limiter = Limiter()


def address_of(asking: HttpRequest | Mapping[str, Any]) -> str:
    """Where a request or an ASGI scope comes from, as far as a trusted proxy has said."""
    if isinstance(asking, Mapping):
        return str(asking["client"][0]) if asking.get("client") else ""
    return str(asking.META.get("REMOTE_ADDR", ""))


def count_failed_sign_in(address: str) -> None:
    """Call this for a token, link or session that opened nothing.

    A good one never gets here, so nobody is locked out by others who share their address. Like
    wrong passwords, these are counted in the cache, so that a stranger writes to no table.
    """
    minute, second = divmod(int(time.time()), 60)
    key = f"failed-sign-ins:{minute}:{address}"
    if (failures := cache.get(key, 0)) >= FAILED_SIGN_INS_A_MINUTE:
        raise _too_many(f"{FAILED_SIGN_INS_A_MINUTE} wrong tokens and links", second)
    cache.set(key, failures + 1, timeout=60)


def _name_of(caller: object, address: str = "") -> str:
    """All of a person's tokens share a count. An agent has that of its run."""
    if isinstance(caller, User):
        return f"user:{caller.pk}"
    run_id = getattr(caller, "run_id", None)
    return f"run:{run_id}" if run_id else f"address:{address}"


def count_form(request: HttpRequest) -> None:
    """Pages have their own count, so that a busy script cannot keep its owner from stopping it."""
    caller = _name_of(request.user, address_of(request))
    _limiter.admit(f"page:{caller}", time.time())


def count_socket(user: User) -> None:
    _limiter.admit(f"socket:{_name_of(user)}", time.time())


def count_mcp_message(caller: object) -> None:
    _limiter.admit(f"mcp:{_name_of(caller)}", time.time(), MCP_MESSAGES_PER_CALL)


class RequestThrottle(BaseThrottle):
    def allow_request(self, request: Request, view: Any) -> bool:
        _limiter.admit(_name_of(request.user, address_of(request)), time.time())
        return True


class FormRateMiddleware(MiddlewareMixin):
    """Count each form once it has passed the CSRF check. The API counts its own requests."""

    def process_view(self, request: HttpRequest, *view: object) -> HttpResponse | None:
        if request.method != "POST" or request.path.startswith("/api/"):
            return None
        try:
            count_form(request)
        except TooManyRequests as refusal:
            return try_later(request, refusal)
        return None
