"""Whoever reads of a command that passed a ceiling learns which."""

import pytest

from runs.checks.commands.running import failure_of
from runs.checks.trials.actions import run_trial
from tests.support.coding_agents import events
from tests.support.model_server import call, say
from tests.support.runs import configure, one_step, work, write

pytestmark = pytest.mark.whole_runs

CROWD = "for n in $(seq 40); do sleep 20 & done; wait"


@pytest.fixture(autouse=True)
def low_ceiling(settings):
    settings.AGENTWEAVER_COMMAND_PROCESSES = 20


def test_the_agent_is_told(start, model):
    model.script(call("run_command", command=CROWD))

    work(start(one_step()))

    assert model.requests[1].last.endswith("[stopped at the ceiling on processes]")
    assert "AGENTWEAVER_COMMAND_PROCESSES" in model.requests[1].last


def test_a_failed_setup_says_so_in_its_event_and_on_the_page(start, model, checkout, client, owner):
    configure(checkout, setup=[CROWD], checks=["true"])
    model.script(write("a", "b"), say("Done."))
    client.force_login(owner)

    run = work(start())

    assert "was stopped at the ceiling on processes" in run.status_message
    assert events(run, "command.finished")[0]["ceiling"] == "processes"
    assert "Ceiling on processes" in client.get(run.get_absolute_url()).text


def test_a_trial_says_so(owner, project, api):
    trial = run_trial(owner, project, [], [CROWD])

    shown = api(owner).get(f"/api/projects/{project.pk}/trials/{trial.pk}").data

    assert (shown["status"], shown["results"][0]["ceiling"]) == ("checks_failed", "processes")


def test_an_outcome_journalled_before_there_were_ceilings_is_read():
    outcome = {"command": "make", "exit_code": 2, "output": "", "timed_out": False}

    assert failure_of([outcome]).startswith("`make` exited with 2.")
