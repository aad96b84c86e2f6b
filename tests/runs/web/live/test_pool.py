"""Whatever waits leaves PostgreSQL's pool of connections to those that work."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest
from django.conf import settings
from django.db import connection
from django.urls import reverse
from websockets.sync.client import connect

from agentweaver.asgi import application, django_application
from agentweaver.mcp_server import watching
from agentweaver.mcp_server.rest_client import RestClient
from projects.people.accounts.actions import create_api_token
from runs.actions import cancel_run
from runs.engine.events import emit
from runs.web.api import runs as run_routes
from tests.runs.web.pages.server import AsgiServer
from tests.support.mcp import McpUser
from tests.support.model_server import hang, say
from tests.support.runs import work
from tests.support.server import wait_for

pytestmark = [
    pytest.mark.postgresql,
    pytest.mark.skipif(connection.vendor != "postgresql", reason="Only PostgreSQL has a pool."),
    pytest.mark.django_db(transaction=True),
]

POOL_SIZE = 2
CROWD = range(POOL_SIZE + 1)


@pytest.fixture(autouse=True)
def small_pool(settings):
    connection.close_pool()
    settings.AGENTWEAVER_DATABASE_POOL_SIZE = POOL_SIZE
    yield
    connection.close_pool()


def connections_taken():
    statistics = connection._connection_pools["default"].get_stats()
    return statistics["pool_size"] - statistics["pool_available"]


@pytest.fixture
def browser(client, site_admin):
    client.force_login(site_admin)
    secret = "a" * 32
    session = client.cookies[settings.SESSION_COOKIE_NAME]
    headers = {
        "Cookie": f"{session.key}={session.value}; {settings.CSRF_COOKIE_NAME}={secret}",
        "X-CSRFToken": secret,
    }
    with (
        AsgiServer() as site,
        httpx.Client(base_url=site.url, headers=headers, timeout=60, trust_env=False) as browser,
    ):
        yield browser


def test_a_page_answers_while_more_wait_than_the_pool_has_connections(
    browser, start, owner, model, monkeypatch
):
    run, site = start(), str(browser.base_url).rstrip("/")
    emit(run, "begun")
    mcp = McpUser(site, create_api_token(owner, "Tests"))
    watches, settled = set(), watching._settled

    def note_watch(run_id):
        watches.add(asyncio.current_task())
        return settled(run_id)

    monkeypatch.setattr(watching, "_settled", note_watch)
    model.respond_with(hang(then=say("Here.")))
    with ThreadPoolExecutor(2 * len(CROWD)) as threads, ExitStack() as stack:
        stack.callback(model.release)
        stack.callback(work, run)
        stack.callback(cancel_run, owner, run)
        streams, waits = [], []
        for _ in CROWD:
            address = f"ws{site[4:]}{run.get_absolute_url()}live/0/"
            cookie = {"Cookie": browser.headers["Cookie"]}
            socket = connect(address, origin=site, additional_headers=cookie, proxy=None)
            stack.enter_context(socket).recv(timeout=60)
            stream = stack.enter_context(browser.stream("GET", f"/api/runs/{run.pk}/stream"))
            streams.append(stream.iter_lines())
            assert next(streams[-1]) == "id: 1"
            waits.append(threads.submit(mcp, "run_watch", run_id=str(run.pk), timeout_seconds=120))
            waits.append(threads.submit(browser.post, reverse("providers:check")))
        model.wait_for_requests(len(CROWD))
        wait_for(lambda: len(watches) == len(CROWD))

        assert browser.get(run.get_absolute_url()).status_code == 200
        assert not any(wait.done() for wait in waits)
        wait_for(lambda: connections_taken() == 0)

    assert all(wait.result() for wait in waits)
    wait_for(lambda: connections_taken() == 0)


def test_a_client_that_is_slow_to_read_holds_no_connection(owner):
    token, taken = create_api_token(owner, "Tests"), []

    async def watched(scope, receive, send):
        async def count_and_send(message):
            taken.append(connections_taken())
            await send(message)

        await application(scope, receive, count_and_send)

    with AsgiServer(watched) as site:
        headers = {"Authorization": f"Bearer {token}"}
        assert httpx.get(f"{site.url}/api/projects", headers=headers, trust_env=False).is_success
    assert set(taken) == {0}


def test_an_mcp_call_that_is_given_up_returns_its_connection(start, owner, monkeypatch):
    run, token = start(), create_api_token(owner, "Tests")
    headers = [(b"authorization", f"Bearer {token}".encode()), (b"host", b"localhost")]
    scope = {"headers": headers, "scheme": "http", "client": ("127.0.0.1", 1)}
    arrived, given_up = threading.Event(), threading.Event()

    def slow_diff(run):
        arrived.set()
        given_up.wait()
        run.refresh_from_db()
        return {}

    async def give_up():
        rest = RestClient(django_application, scope)
        call = asyncio.create_task(rest.request("GET", f"/api/runs/{run.pk}"))
        await asyncio.to_thread(arrived.wait, 60)
        assert connections_taken() == 1
        call.cancel()
        await asyncio.sleep(0)
        given_up.set()
        await asyncio.to_thread(wait_for, lambda: connections_taken() == 0)

    monkeypatch.setattr(run_routes, "whole_diff", slow_diff)
    asyncio.run(give_up())
