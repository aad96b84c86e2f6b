import json

import pytest

from runs.intake.automation import actions
from runs.intake.automation.schedules import fire_due
from tests.support.github_events import deliver, signature
from tests.support.workflows import notes
from tests.workflows.sources import only_warning

pytestmark = pytest.mark.postgresql

INPUTS = "inputs: [{key: host, required: true}, {key: days, type: number, default: 7}]\n"


@pytest.fixture
def activate(checkout, owner, project):
    def write(trigger):
        text = notes(root=f"{INPUTS}trigger: {{{trigger}}}\n")
        checkout.write({".agentweaver/workflows/notes.yaml": text})
        actions.activate(owner, project)
        return text

    return write


def test_a_schedule_that_lacks_a_value_says_so_before_and_when_it_is_due(activate, clock, project):
    clock("2026-03-02 08:00")
    text = activate("type: schedule, interval: daily, time_of_day: '09:00'")
    assert "gives no value for 'host'" in only_warning(text).message
    fire_due()
    clock("2026-03-02 09:00:30")
    fire_due()
    assert project.firings.get().reason == "The input 'host' is required."
    assert not project.tasks.exists()


def test_an_event_passes_the_inputs_that_the_workflow_declares(
    activate, api, owner, project, logged
):
    activate("type: event, event_name: alert")
    for inputs in ({"host": "db1", "for_another": 1}, {"host": "db1", "days": "soon"}, None):
        body = {"event_name": "alert", "inputs": inputs}
        api(owner).post(f"/api/projects/{project.pk}/workflow-events", body)
    assert logged() == ["fired", "invalid_inputs", "invalid_inputs"]
    assert project.tasks.get().inputs == {"host": "db1", "days": 7}


def test_a_webhook_passes_inputs(activate, owner, project, logged):
    activate("type: event, event_name: alert")
    webhook, secret = actions.issue_webhook(owner, project, "notes")
    for inputs in ({"host": "db1"}, {"host": "db1", "dayz": 1}, ["db1"], {"\ud800\0": "\0"}):
        body = json.dumps({"inputs": inputs}).encode()
        deliver(None, body, path=webhook.path, signed=signature(body, secret))
    assert logged() == ["fired", *["invalid_inputs"] * 3]
    assert project.tasks.get().inputs == {"host": "db1", "days": 7}
