from types import SimpleNamespace

import pytest

from projects.people.accounts import throttling
from projects.people.accounts.models import RequestCount
from projects.people.accounts.throttling import Limiter
from projects.refusals import TooManyRequests

pytestmark = pytest.mark.postgresql


@pytest.fixture
def clock(db, settings, monkeypatch):
    settings.AGENTWEAVER_API_REQUESTS_PER_MINUTE = 3
    clock = SimpleNamespace(now=6015, time=lambda: clock.now)
    monkeypatch.setattr(throttling, "time", clock)
    monkeypatch.setattr(throttling, "_limiter", Limiter())
    return clock


def test_a_persons_tokens_share_a_limit_until_the_next_minute(clock, api, owner, outsider):
    assert [api(owner).get("/api/projects").status_code for _ in range(3)] == [200] * 3

    refused = api(owner).get("/api/projects")
    assert (refused.status_code, refused["Retry-After"]) == (429, "45")
    assert refused.json()["error"] == "rate_limited"
    assert api(outsider).get("/api/projects").status_code == 200
    clock.now += 45
    assert api(owner).get("/api/projects").status_code == 200


def test_callers_without_a_token_are_counted_by_address(clock, api):
    statuses = [api().get("/api/workflows/grammar").status_code for _ in range(4)]

    assert statuses == [200, 200, 200, 429]


def test_processes_together_admit_exactly_the_limit(clock, settings):
    settings.AGENTWEAVER_API_REQUESTS_PER_MINUTE = 203
    processes, admitted = [Limiter() for _ in range(3)], 0

    for process in processes * 100:
        try:
            process.admit("user:1", clock.now)
            admitted += 1
        except TooManyRequests:
            pass

    assert admitted == 203


def test_most_requests_cost_no_query_and_old_counts_go(clock, settings, django_assert_num_queries):
    settings.AGENTWEAVER_API_REQUESTS_PER_MINUTE = 1200
    limiter = Limiter()
    limiter.admit("user:1", clock.now)

    with django_assert_num_queries(0):
        for _ in range(23):
            limiter.admit("user:1", clock.now)
    limiter.admit("user:2", clock.now + 120)

    assert RequestCount.objects.get().caller == "user:2"


def test_forms_have_a_count_of_their_own_and_reading_pages_has_none(clock, api, client, owner):
    client.force_login(owner)
    for _ in range(4):
        api(owner).get("/api/projects")

    answers = [client.post("/accounts/tokens/", {"name": "CI"}) for _ in range(4)]

    assert [each.status_code for each in answers] == [200, 200, 200, 429]
    assert (answers[-1]["Retry-After"], "3 requests a minute" in answers[-1].text) == ("45", True)
    assert owner.api_tokens.filter(name="CI").count() == 3
    assert client.get("/accounts/tokens/").status_code == 200
