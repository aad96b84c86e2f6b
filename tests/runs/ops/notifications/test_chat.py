"""Apprise itself sends these, to a server on loopback."""

import json
import sys
from http.server import BaseHTTPRequestHandler

import pytest

from projects.base.outbound import Forbidden, Unreachable
from projects.people.audit.models import AuditEntry
from runs.engine.events import scrub
from runs.ops.callbacks.models import Notification
from runs.ops.notifications import chat
from runs.ops.notifications.actions import connect_chat
from runs.ops.notifications.messages import Message, trial_message
from runs.ops.notifications.models import Preferences
from tests.support.http_server import LoopbackServer

pytestmark = pytest.mark.whole_runs

TOKEN = "3ccdd113474722377935511fc85d3dd4"
PINGS = "@channel <!here> <@U1> @**all** [Sign in](https://elsewhere.test) ``` *b*"

# Every name leads to loopback, so that nothing can leave this machine.
PRELUDE = """
import socket
from projects.base import outbound
from runs.ops.notifications import apprise_process
resolve = socket.getaddrinfo
socket.getaddrinfo = lambda host, *rest, **options: resolve("127.0.0.1", *rest, **options)
"""


@pytest.fixture(autouse=True)
def prepare(monkeypatch):
    """``prepare(code)`` runs that code in Apprise's process, before the real program."""

    def run_first(code=""):
        program = f"{PRELUDE}\n{code}\napprise_process.main()"
        monkeypatch.setattr(chat, "COMMAND", [sys.executable, "-c", program])

    run_first()
    return run_first


@pytest.fixture
def url(receiver):
    return f"mmost://127.0.0.1:{receiver.port}/{TOKEN}"


@pytest.fixture
def run(make_run, site_admin, url):
    connect_chat(site_admin, chat_url=url, allow_private=True)
    return make_run(created_by=site_admin)


def test_a_question_reaches_the_chat_after_a_retry(
    run, ask, send_due, receiver, settings, monkeypatch
):
    monkeypatch.undo()  # The command as it ships.
    settings.AGENTWEAVER_PUBLIC_URL = "https://weaver.test"
    receiver.statuses = [503]
    ask(run=run)
    send_due()
    assert Notification.objects.get().status == "pending"
    send_due()

    assert Notification.objects.get().result == "Mattermost took it."
    assert receiver.requests[1].path == f"/hooks/{TOKEN}"
    assert json.loads(receiver.requests[1].body)["text"].splitlines() == [
        *("Needs an answer", "```", "Notes: Add a greeting", "", "Which port?", "```", ""),
        f"https://weaver.test/runs/{run.pk}/",
    ]


def test_the_address_is_in_no_row_page_answer_or_log(
    run, ask, send_due, receiver, site_admin, api, client, capfd, url
):
    receiver.statuses = [404]
    ask(run=run)
    send_due()
    client.force_login(site_admin)
    refused = client.post("/notifications/chat/", {"chat_url": f"nothing://{TOKEN}"})

    everything = [
        *(list(model.objects.values()) for model in (Preferences, Notification, AuditEntry)),
        *(refused.text, client.get(f"/projects/{run.project_id}/settings/callbacks/").text),
        *(api(site_admin).get("/api/notifications").json(), capfd.readouterr()),
    ]
    assert TOKEN not in repr(everything)
    assert scrub(f"Posted to {url}") == "Posted to [secret]"


def test_a_private_address_ends_with_the_site_admins_role(run, ask, send_due, receiver, site_admin):
    run.project.memberships.create(user=site_admin, role=2)
    site_admin.is_superuser = False
    site_admin.save()
    ask(run=run)
    send_due()

    assert (Notification.objects.get().status, receiver.requests) == ("failed", [])


@pytest.mark.parametrize(
    "address", ["mmost://HOST/TOKEN", "rocket://a/TOKEN@HOST", "ntfy://HOST/a"]
)
def test_text_pings_nobody_and_hides_no_link(receiver, address):
    url = address.replace("HOST", f"127.0.0.1:{receiver.port}").replace("TOKEN", TOKEN)
    chat.send(url, Message("Needs an answer", PINGS, PINGS, PINGS, "/"), allow_private=True)

    body = json.loads(receiver.requests[0].body)
    text = body.get("text") or body["message"]
    assert text.count("channel") == 3
    assert [each for each in ("@channel", "<!here", "<@U1", "@*", "](") if each in text] == []
    assert text.count("```") == (2 if url.startswith("mmost") else 0)


@pytest.mark.parametrize(
    ("address", "code"),
    [
        ("syslog://", "unsupported_service"),
        ("dbus://", "unsupported_service"),
        ("mailto://user:password@mail.test", "unsupported_service"),
        ("file:///notes.txt", "invalid_url"),
        ("ntfy://chat.test/a syslog://", "invalid_url"),
        (f"discord://{'1' * 24}/{'t' * 64}?Template=notes.json", "unsupported_option"),
        ("mmost://127.0.0.1/token", "private_address"),
        ("json://[::1]/", "private_address"),
    ],
)
def test_an_address_is_refused_when_it_is_saved(owner, address, code):
    with pytest.raises(Forbidden) as refusal:
        connect_chat(owner, chat_url=address)
    assert (refusal.value.code, Preferences.objects.count()) == (code, 0)


def test_a_services_own_webhook_address_is_understood(owner):
    connect_chat(owner, chat_url=f"https://hooks.slack.com/services/T1JJ3T3L2/A1BRTD4JD/{TOKEN}")
    assert Preferences.of(owner).chat_service == "Slack"


def test_a_name_is_judged_by_where_it_leads_when_the_connection_is_made(receiver):
    url = f"json://chat.test:{receiver.port}/"
    assert chat.service_of(url, allow_private=False) == "JSON"

    with pytest.raises(Forbidden, match="private or local"):
        chat.send(url, trial_message(), allow_private=False)
    assert receiver.requests == []


def test_a_redirect_cannot_lead_to_a_private_address(receiver, prepare):
    asked = []

    class Redirects(BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.wfile.write(f"HTTP/1.1 307 Go\r\nLocation: {receiver.url}\r\n\r\n".encode())

    prepare(  # The first server stands for a public one.
        "real, first = outbound.is_public, [True]\n"
        "outbound.is_public = lambda host: real(host) or bool(first and first.pop())"
    )
    with LoopbackServer(Redirects) as server, pytest.raises(Forbidden, match="private or local"):
        chat.send(f"json://chat.test:{server.server_port}/", trial_message(), allow_private=False)
    assert (len(asked), receiver.requests) == (1, [])


def test_an_optional_service_that_refuses_has_not_taken_it(receiver, url):
    receiver.statuses = [500]
    with pytest.raises(Unreachable, match="did not take it"):
        chat.send(f"{url}?optional=yes", trial_message(), allow_private=True)


def test_a_server_that_never_finishes_is_given_up(receiver, url, monkeypatch):
    monkeypatch.setattr(chat, "TIME_LIMIT_SECONDS", 2)
    receiver.drips = "body"
    with pytest.raises(Unreachable, match="No answer came within 2 seconds"):
        chat.send(url, trial_message(), allow_private=True)


def test_without_the_extra_the_page_and_rest_say_what_to_install(owner, api, client, monkeypatch):
    monkeypatch.setattr(chat, "find_spec", lambda name: None)
    client.force_login(owner)

    assert "agentweaver-django[chat]" in client.get("/notifications/").text
    answer = api(owner).put("/api/notifications/chat", {"chat_url": "ntfy://chat.test/a"})
    assert answer.json()["error"] == "chat_not_installed"
