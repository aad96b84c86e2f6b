import pytest

from runs.intake.automation import actions, schedules
from tests.support.workflows import notes

DAILY = "trigger: {type: schedule, interval: daily, time_of_day: '09:00'}\n"


@pytest.mark.parametrize(
    ("line", "code"),
    [("active: false", "workflow_inactive"), ("template: true", "workflow_is_template")],
)
def test_the_log_says_why_a_slot_did_not_fire(checkout, clock, owner, project, line, code):
    checkout.write({".agentweaver/workflows/notes.yaml": notes(root=f"{DAILY}{line}\n")})
    clock("2027-01-04 08:00")
    actions.activate(owner, project)

    clock("2027-01-04 09:00")
    schedules.fire_due()

    firing = project.firings.get()
    assert (firing.outcome, firing.reason_code, project.tasks.count()) == ("skipped", code, 0)
