import asyncio
import email.policy
import threading
from email import message_from_bytes
from types import SimpleNamespace

import pytest
from aiosmtpd.smtp import SMTP
from django.db import transaction

from runs.engine import transitions
from runs.models import PendingRequest, Run
from runs.ops.callbacks.sending import SEND
from tests.support.jobs import deliver, make_due


@pytest.fixture
def make_run(project, owner):
    def make(task="Add a greeting", **fields):
        defaults = {"project": project, "created_by": owner, "status": "in_progress"}
        return Run.objects.create(task=task, **defaults | fields)

    return make


@pytest.fixture
def ask(make_run):
    """Parks a run as the engine does, and returns its request."""

    @transaction.atomic
    def park(kind="question", run=None, message="Which port?", **fields):
        run = run or make_run()
        visit = run.steps.count() + 1
        step = run.steps.create(node_id="work", visit=visit, kind="agent", label="Work")
        request = PendingRequest(run=run, step=step, key="k", kind=kind, message=message, **fields)
        transitions.park(run, request)
        return request

    return park


@pytest.fixture
def send_due():
    def send():
        make_due()
        deliver(SEND)

    return send


@pytest.fixture
def smtp(settings):
    """A mail server on loopback. ``replies`` are its next answers to a message."""
    state = SimpleNamespace(mail=[], replies=[])

    class Handler:
        async def handle_DATA(self, server, session, envelope):  # noqa: N802
            if state.replies:
                return state.replies.pop(0)
            message = message_from_bytes(envelope.content, policy=email.policy.default)
            message.recipients = envelope.rcpt_tos
            state.mail.append(message)
            return "250 OK"

    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    listening = loop.create_server(lambda: SMTP(Handler(), hostname="mail"), "127.0.0.1", 0)
    server = asyncio.run_coroutine_threadsafe(listening, loop).result()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = server.sockets[0].getsockname()
    settings.AGENTWEAVER_EMAIL_URL = f"smtp://127.0.0.1:{settings.EMAIL_PORT}"
    settings.AGENTWEAVER_PUBLIC_URL = "https://weaver.test"
    yield state
    loop.call_soon_threadsafe(server.close)
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()
