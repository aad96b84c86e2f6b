"""The limit on API requests a minute, counted in the database so that all processes share it.

A write for each request would make every read wait on the engine's transactions. So a process
takes its requests from the caller's allowance a few at a time, and hands them out from memory.
"""

import threading
import time
from collections import Counter
from typing import Any

from django.conf import settings
from django.db import transaction
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from projects.accounts.models import RequestCount, User
from projects.refusals import TooManyRequests

BATCHES_A_MINUTE = 50


class Limiter:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._minute = 0
        self._in_hand: Counter[str] = Counter()
        self._spent: set[str] = set()

    def admit(self, caller: str, now: float) -> None:
        if not (limit := settings.AGENTWEAVER_API_REQUESTS_PER_MINUTE):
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
            message = f"The limit is {limit:,} requests a minute. Try again in {60 - second} s."
            raise TooManyRequests(message, retry_after=60 - second)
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


_limiter = Limiter()


def count_request(user: User) -> None:
    """Raise ``TooManyRequests`` beyond the limit. All of a person's tokens share it."""
    _limiter.admit(f"user:{user.pk}", time.time())


class RequestThrottle(BaseThrottle):
    def allow_request(self, request: Request, view: Any) -> bool:
        if isinstance(request.user, User):
            count_request(request.user)
        elif run_id := getattr(request.user, "run_id", None):  # An agent, by its run credential.
            _limiter.admit(f"run:{run_id}", time.time())
        else:
            _limiter.admit(f"address:{request.META.get('REMOTE_ADDR')}", time.time())
        return True
