import pytest

from projects.accounts.actions import ensure_first_owner
from projects.actions import create_project
from runs.actions import start_orchestration
from runs.models import Run
from tests.support.coordination import Team, writes
from tests.support.model_server import call

FAN = """
id: fan
name: Fan
start: out
nodes:
  - {id: out, type: fan_out}
  - {id: one, type: prompt, prompt: Study one., declared_output_paths: [one.txt]}
  - {id: two, type: prompt, prompt: Study two., declared_output_paths: [two.txt]}
  - {id: join, type: fan_in}
  - {id: done, type: terminal}
edges:
  - {from: out, to: one}
  - {from: out, to: two}
  - {from: one, to: join}
  - {from: two, to: join}
  - {from: join, to: done}
"""


@pytest.fixture
def team(agentweaver, model, checkout):
    checkout.write({".agentweaver/workflows/fan.yaml": FAN})
    model.respond_with(team := Team())
    team.does = {
        "Study one.": [call("ask_question", question="How deeply?"), *writes(one="1")],
        "Study two.": writes(two="2"),
    }
    return team


def test_the_terminal_drives_children_and_asks_their_questions(agentweaver, team, checkout):
    outcome = agentweaver("run", "Study", "--workflow", "fan", piped="Briefly\na\n")

    assert outcome.status == 0
    assert "How deeply?" in outcome.output
    assert outcome.output.count("✓ finished") == 2
    assert (checkout.read("one.txt"), checkout.read("two.txt")) == ("1", "2")


def test_an_unanswered_child_does_not_cut_its_sibling_off(agentweaver, team):
    outcome = agentweaver("run", "Study", "--workflow", "fan")

    children = Run.objects.exclude(parent=None)
    assert outcome.status == 3
    assert sorted(child.status for child in children) == ["assemble_ready", "paused"]


def test_a_resumed_run_has_its_outcome_revised_and_confirmed(agentweaver, team, checkout, model):
    owner = ensure_first_owner()
    project = create_project(owner, name="", origin="local", working_directory=str(checkout.path))
    run = start_orchestration(owner, project, "Build it")
    team.does = {"Do a.": writes(a="A")}

    outcome = agentweaver("run", "--resume", run.pk, piped="r\nKeep it small\nc\na\n")

    assert (outcome.status, checkout.read("a.txt")) == (0, "A")
    assert "It works." in outcome.output
    assert "Keep it small" in model.requests[1].text
