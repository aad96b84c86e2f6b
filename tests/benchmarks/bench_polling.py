"""What one look at GitHub costs when nothing has happened, with few and many open pull requests."""

import time
from datetime import timedelta
from statistics import median

from django.utils import timezone

from projects.repository.forge.connecting import forge_of
from runs.engine.pull_requests import confirm
from runs.intake.forge.polling import poll
from runs.landing.delivery.models import Delivery

MANY = 50
ROUNDS = 5


def test_polling(connected, github, project, report, monkeypatch):
    def open_more(count):
        for _ in range(count):
            head = f"agentweaver/{len(github.pulls)}"
            number = github.propose({f"{head}.txt": "New\n"}, head)
            run = project.runs.create(task=head, status="completed", ended_at=timezone.now())
            delivery = Delivery.objects.create(run=run, **connected.repository_key)
            push = delivery.pull_requests.create(base="trunk", head=head)
            confirm(push, forge_of(connected).pull(number))

    def look():
        """Seconds, requests, and how many of those count against the rate limit."""
        for _ in range(2):
            poll(project.pk)
        seconds = []
        for _ in range(ROUNDS):
            github.requests.clear()
            began = time.perf_counter()
            poll(project.pk)
            seconds.append(time.perf_counter() - began)
        counted = sum(each.status != 304 for each in github.requests)
        return median(seconds), len(github.requests), counted

    open_more(1)
    one = look()
    open_more(MANY - 1)
    lively = look()
    later = timezone.now() + timedelta(hours=2)
    monkeypatch.setattr(timezone, "now", lambda: later)
    quiet = look()

    for name, (seconds, requests, counted) in {"just pushed": lively, "quiet": quiet}.items():
        detail = f"{seconds:.3f} s and {requests} requests; for one {one[0]:.3f} s and {one[1]}"
        report(
            f"A look at {MANY} pull requests, {name}, to one at one",
            seconds / one[0],
            detail=detail,
        )
        report("Its requests that count against the rate limit", counted, "", target=0)
