"""Server-sent events, over real HTTP from the ASGI application."""

import socket
import threading

import httpx
import pytest
import uvicorn
from django.core.asgi import get_asgi_application

from projects.people.accounts.actions import create_api_token
from runs.actions import cancel_run
from runs.engine.events import emit

pytestmark = [pytest.mark.postgresql, pytest.mark.django_db(transaction=True)]


@pytest.fixture
def stream(viewer):
    config = uvicorn.Config(
        get_asgi_application(), lifespan="off", log_config=None, timeout_graceful_shutdown=1
    )
    server = uvicorn.Server(config)
    headers = {
        "Authorization": f"Bearer {create_api_token(viewer, 'Tests')}",
        "Accept": "text/event-stream",
    }
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        yield lambda run, last: httpx.stream(
            "GET",
            f"http://127.0.0.1:{listener.getsockname()[1]}/api/runs/{run.pk}/stream",
            headers={**headers, "Last-Event-ID": str(last)},
            timeout=30,
            trust_env=False,
        )
        server.should_exit = True
        thread.join()


def test_a_stream_resumes_follows_and_ends(stream, in_review, owner):
    seen = in_review.last_sequence
    with stream(in_review, seen - 1) as response:
        lines = response.iter_lines()
        assert [next(lines), next(lines)] == [f"id: {seen}", "event: review.requested"]

        cancel_run(owner, in_review)
        rest = list(lines)

    ids = [int(line[4:]) for line in rest if line.startswith("id: ")]
    assert ids == list(range(seen + 1, in_review.last_sequence + 1))
    assert [line for line in rest if line.startswith("event")][-2:] == [
        "event: run.cancelled",
        "event: done",
    ]


def test_a_stream_ends_when_its_reader_is_removed(stream, in_review, viewer):
    with stream(in_review, in_review.last_sequence - 1) as response:
        lines = response.iter_lines()
        next(lines)

        viewer.memberships.all().delete()
        emit(in_review, "agent.message", text="For members only")

        assert "For members only" not in "".join(lines)
