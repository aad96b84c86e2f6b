from datetime import UTC, datetime

import pytest
from django.utils import timezone

from projects.repository.forge.models import Connection
from runs.intake.automation import actions
from tests.support.github_events import SECRET
from tests.support.workflows import notes


@pytest.fixture
def author(checkout):
    """Writes a workflow's file, with this trigger in flow style."""

    def write(trigger="", workflow_id="notes", **more):
        text = notes(workflow_id, root=f"trigger: {{{trigger}}}\n" if trigger else "", **more)
        checkout.write({f".agentweaver/workflows/{workflow_id}.yaml": text})

    return write


@pytest.fixture
def listen(author, owner, project):
    def write_and_activate(event_name, conditions=""):
        author(f"type: event, event_name: {event_name}, if: {conditions or 'null'}")
        actions.activate(owner, project)

    return write_and_activate


@pytest.fixture
def secret(settings):
    settings.AGENTWEAVER_GITHUB_WEBHOOK_SECRET = SECRET


@pytest.fixture
def connection(project, settings, secret):
    """Only the comment of a stranger with a name leads to a call, so a row is all that it takes."""
    return Connection.objects.create(
        project=project,
        api_base=settings.AGENTWEAVER_GITHUB_API_URL,
        repository="acme/notes",
        repository_id=4200,
        html_url="https://github.example/acme/notes",
        login="weaver[bot]",
        installation_id=77,
        verified_at=timezone.now(),
    )


@pytest.fixture
def clock(monkeypatch):
    def set_to(text):
        moment = datetime.fromisoformat(text).replace(tzinfo=UTC)
        monkeypatch.setattr(timezone, "now", lambda: moment)

    return set_to


@pytest.fixture
def logged(project):
    """The log from its beginning: "fired", or else the reason's code."""
    rows = project.firings.order_by("pk").values_list("outcome", "reason_code")
    return lambda: [outcome if outcome == "fired" else code for outcome, code in rows.all()]
