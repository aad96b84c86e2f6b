import time
from dataclasses import replace

import pytest

from projects.base import outbound
from projects.repository.forge import client as module
from projects.repository.forge.client import Client
from projects.repository.forge.errors import ForgeError, RateLimited, Unavailable
from tests.support.github_server import Answer

ISSUES = "/repos/acme/notes/issues"


@pytest.fixture
def rest(github):
    return Client(github.api_base, github.token)


def log_path(github, log):
    job = github.run_job("abc", "tests", "failure", log)["id"]
    return f"/repos/acme/notes/actions/jobs/{job}/logs"


def test_an_unchanged_list_is_read_again_for_free_with_all_its_pages(github, rest):
    for number in range(150):
        github.open_issue(f"Issue {number}")
    first, remaining = rest.items(ISSUES, 1000), github.remaining
    assert (rest.items(ISSUES, 1000), len(first), github.remaining) == (first, 150, remaining)
    github.label(1, "bug")
    assert rest.items(ISSUES, 1000)[-1]["labels"] == [{"name": "bug"}]
    assert [request.status for request in github.requests] == [200, 200, 304, 304, 304, 200]


def test_a_page_that_has_not_changed_may_have_gained_a_next_one(github, rest):
    github.add_issue("Long", comments=["Early."] * 100)
    assert len(rest.items(f"{ISSUES}/1/comments", 1000)) == 100
    github.say(1, "Late.")
    assert rest.items(f"{ISSUES}/1/comments", 1000)[-1]["body"] == "Late."


def test_one_credential_never_gets_the_answer_kept_for_another(github, rest):
    rest.get("/user")
    replace(rest, token=github.issue_token()).get("/user")
    assert "If-None-Match" not in github.requests[-1].headers
    github.tokens.clear()
    with pytest.raises(ForgeError, match="does not accept"):
        rest.get("/user")


def test_the_last_fifth_of_the_rate_limit_is_kept_until_it_is_reset(github, rest):
    github.remaining = 1001
    rest.get("/user")
    rest.require_spare_requests()
    rest.get(ISSUES)
    with pytest.raises(RateLimited, match="about 60 min"):
        rest.require_spare_requests()
    replace(rest, token=github.issue_token()).require_spare_requests()

    github.reset_at = int(time.time()) - 1
    assert rest.get(ISSUES) == []
    rest.require_spare_requests()


def test_a_spent_rate_limit_says_how_long_to_wait(github, rest):
    github.remaining = 0
    with pytest.raises(RateLimited, match="about 60 min"):
        rest.get("/user")


def test_no_cookie_is_kept(github, rest):
    github.fail("/user", Answer(200, {}, {"Set-Cookie": "session=first; Path=/"}))
    rest.get("/user")
    rest.get("/user")
    assert "Cookie" not in github.requests[-1].headers


def test_a_huge_answer_is_refused_and_a_huge_log_loses_its_start(github, rest, monkeypatch):
    monkeypatch.setattr(module, "MAX_ANSWER_BYTES", 100)
    github.open_issue("Long", "x" * 100)
    with pytest.raises(Unavailable, match="larger than 100 bytes"):
        rest.get(ISSUES)
    assert rest.text(log_path(github, "x" * 200_000 + "The end.")) == "x" * 91 + "The end.\n"


def test_the_credential_does_not_follow_a_log_to_where_it_is_stored(github, rest):
    text = rest.text(log_path(github, "Failed."))
    assert (text[0].isdigit(), text.partition(" ")[2]) == (True, "Failed.\n")
    assert [(r.status, r.credential) for r in github.requests] == [(302, github.token), (200, "")]


def test_a_redirect_to_nowhere_is_a_refusal(github, rest):
    for read in (rest.text, rest.get):
        for headers in ({}, {"Location": "http://127.0.0.1:port/"}):
            github.fail("/log", Answer(302, b"", headers), times=2)
            with pytest.raises(ForgeError):
                read("/log")


def test_a_name_is_checked_at_each_call_and_only_its_checked_address_is_used(
    github, rest, monkeypatch
):
    rest = replace(rest, base=rest.base.replace("127.0.0.1", "git.invalid"), is_public_only=True)
    monkeypatch.setattr(outbound, "resolve", lambda name: ["127.0.0.1"])
    with monkeypatch.context() as patch:
        patch.setattr(outbound, "is_public", lambda address: True)
        assert rest.get("/user") == {"login": github.login}
    with pytest.raises(ForgeError, match="private or local"):
        rest.get("/user")
    [request] = github.requests
    assert request.headers["Host"].startswith("git.invalid:")
