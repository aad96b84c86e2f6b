import json
from types import SimpleNamespace

import pytest
from django.conf import settings
from django.db import transaction
from django.test import Client
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from projects.people.accounts import throttling
from projects.people.accounts.actions import set_active
from projects.people.accounts.models import User
from runs.actions import cancel_run
from runs.engine.events import emit
from runs.web.live import feed
from runs.web.live.consumers import MAX_MESSAGES, NO_ACCESS, RUN_ENDED, TOO_MANY
from tests.runs.web.pages.server import AsgiServer

pytestmark = pytest.mark.postgresql


@pytest.fixture
def site(transactional_db):
    with AsgiServer() as server:
        yield server


@pytest.fixture
def watch(site):
    def open_socket(user, run, after=0, origin=site.url, client=None):
        headers = {}
        if user:
            client = client or Client()
            client.force_login(user)
            name = settings.SESSION_COOKIE_NAME
            headers["Cookie"] = f"{name}={client.cookies[name].value}"
        url = f"{site.url.replace('http', 'ws')}{run.get_absolute_url()}live/{after}/"
        return connect(url, origin=origin, additional_headers=headers, proxy=None)

    return open_socket


def receive(socket):
    return json.loads(socket.recv(timeout=30))


def until_closed(socket):
    """All the HTML that is still sent, and the close code."""
    html = ""
    try:
        while True:
            html += receive(socket)["html"]
    except ConnectionClosed as closed:
        return html, closed.rcvd.code


def speak(run, text):
    emit(run, "agent.message", run.steps.last(), messageId=text, agentName="Vega", text=text)


def test_each_member_is_sent_the_page_for_their_role(watch, in_review, owner, contributor, viewer):
    for member, can_act in [(owner, True), (contributor, True), (viewer, False)]:
        with watch(member, in_review) as socket:
            update = receive(socket)
        assert update["sequence"] == in_review.last_sequence
        assert "hello.txt" in update["html"]
        assert ("hx-post" in update["html"]) is can_act


def test_an_outsider_and_a_stranger_are_sent_nothing(watch, in_review, outsider):
    for user in (outsider, None):
        with watch(user, in_review) as socket:
            assert until_closed(socket) == ("", NO_ACCESS)


def test_only_the_sites_own_pages_may_connect(watch, start, owner):
    run = start()
    for origin in (None, "https://example.com", "http://127.0.0.1:3000"):
        with pytest.raises(InvalidStatus, match="403"), watch(owner, run, origin=origin):
            pass


def test_a_page_that_keeps_talking_is_cut_off(watch, start, owner):
    with watch(owner, start()) as socket:
        receive(socket)
        for _ in range(MAX_MESSAGES + 1):
            socket.send("Hello")
        assert until_closed(socket)[1] == TOO_MANY


def test_opening_sockets_is_limited_by_the_minute(watch, start, owner, settings, monkeypatch):
    run, settings.AGENTWEAVER_API_REQUESTS_PER_MINUTE = start(), 1
    monkeypatch.setattr(throttling, "_limiter", throttling.Limiter())
    monkeypatch.setattr(throttling, "time", SimpleNamespace(time=lambda: 15))
    with watch(owner, run) as first:
        receive(first)
        with watch(owner, run) as second:
            assert until_closed(second) == ("", TOO_MANY)


def test_a_removed_member_is_cut_off_before_the_next_update(watch, in_review, viewer):
    with watch(viewer, in_review) as socket:
        receive(socket)
        viewer.memberships.all().delete()
        speak(in_review, "Private")
        assert until_closed(socket) == ("", NO_ACCESS)


def test_reactivating_an_account_does_not_save_its_open_socket(
    watch, in_review, viewer, site_admin
):
    with watch(viewer, in_review) as socket:
        receive(socket)
        with transaction.atomic():
            for active in (False, True):
                set_active(site_admin, viewer, active=active)
        speak(in_review, "For members only")
        html, code = until_closed(socket)  # An update from before may still be on its way.
    assert (code, "For members only" in html) == (NO_ACCESS, False)


def test_a_dead_session_counts_as_a_failed_sign_in(watch, start, viewer, monkeypatch):
    monkeypatch.setattr(throttling, "time", SimpleNamespace(time=lambda: 6015))
    monkeypatch.setattr(throttling, "FAILED_SIGN_INS_A_MINUTE", 1)
    run = start()
    User.objects.filter(pk=viewer.pk).update(is_active=False)

    for code in (NO_ACCESS, TOO_MANY):
        with watch(viewer, run) as socket:
            assert until_closed(socket) == ("", code)


def test_signing_out_closes_a_quiet_socket(watch, start, owner, client, monkeypatch):
    monkeypatch.setattr(feed, "SILENCE_SECONDS", 0.05)
    with watch(owner, start(), client=client) as socket:
        receive(socket)
        client.logout()
        assert until_closed(socket) == ("", NO_ACCESS)


def test_losing_a_role_closes_a_quiet_socket(watch, start, viewer, monkeypatch):
    monkeypatch.setattr(feed, "SILENCE_SECONDS", 0.05)
    with watch(viewer, start()) as socket:
        receive(socket)
        viewer.memberships.all().delete()
        assert until_closed(socket) == ("", NO_ACCESS)


def test_it_catches_up_follows_and_closes_when_the_run_ends(watch, in_review, owner):
    speak(in_review, "Seen")
    seen = in_review.last_sequence
    speak(in_review, "Missed")
    with watch(owner, in_review, after=seen) as socket:
        first = receive(socket)["html"]
        socket.send("Whatever a page says is ignored.")
        speak(in_review, "Live")
        cancel_run(owner, in_review)
        rest, code = until_closed(socket)
    counts = [(first + rest).count(f"<p>{text}</p>") for text in ("Seen", "Missed", "Live")]
    assert counts == [0, 1, 1]
    assert "The run was cancelled" in rest
    assert code == RUN_ENDED
