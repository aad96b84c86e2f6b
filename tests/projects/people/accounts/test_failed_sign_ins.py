from types import SimpleNamespace

import pytest
from django.test import Client
from django.urls import reverse

from projects.models import Role
from projects.people.accounts import throttling
from projects.people.accounts.actions import create_sign_in_link
from projects.people.accounts.throttling import FAILED_SIGN_INS_A_MINUTE
from projects.people.invitations.actions import invite

pytestmark = pytest.mark.postgresql


@pytest.fixture(autouse=True)
def clock(db, monkeypatch):
    clock = SimpleNamespace(now=6015, time=lambda: clock.now)
    monkeypatch.setattr(throttling, "time", clock)
    return clock


def with_token(path, token="aw_mistyped", **request):
    return Client().get(path, headers={"Authorization": f"Bearer {token}"}, **request)


def use_up_the_limit():
    answers = [with_token("/api/projects") for _ in range(FAILED_SIGN_INS_A_MINUTE)]
    assert {answer.status_code for answer in answers} == {401}


def test_wrong_tokens_and_links_share_one_limit(project):
    use_up_the_limit()
    links = [
        reverse(name, args=["old"]) for name in ("accounts:sign_in_link", "invitations:accept")
    ]

    answers = [
        with_token("/api/projects"),
        with_token("/api/projects", "two words"),
        with_token("/api/metrics"),
        with_token(f"/api/projects/{project.pk}/memory", "awrun_old"),
        *(Client().get(link) for link in links),
        *(Client().post(link) for link in links),
    ]

    assert [(each.status_code, each.get("Retry-After")) for each in answers] == [(429, "45")] * 8
    assert answers[0].json()["error"] == "rate_limited"


def test_dead_links_count_too():
    for _ in range(FAILED_SIGN_INS_A_MINUTE):
        assert Client().get(reverse("accounts:sign_in_link", args=["old"])).status_code == 410

    assert with_token("/api/projects").status_code == 429


def test_the_limit_is_for_one_address_and_one_minute(clock):
    use_up_the_limit()

    assert with_token("/api/projects", REMOTE_ADDR="127.0.0.2").status_code == 401
    clock.now += 45
    assert with_token("/api/projects").status_code == 401


def test_what_is_good_still_works_from_the_same_address(api, owner, project):
    use_up_the_limit()
    links = create_sign_in_link(owner), invite(owner, project, Role.VIEWER)[1]

    assert api(owner).get("/api/projects").status_code == 200
    assert [Client().get(link).status_code for link in links] == [200, 200]
    assert api().get("/api/projects").status_code == 401
