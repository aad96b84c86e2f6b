"""What each agent option does to a run."""

import json
from itertools import count

import pytest

from memory.context.actions import set_core_context
from memory.scribe.models import RunLog
from projects.refusals import Refusal
from runs.actions import retry_run, start_run
from runs.intake.board.columns import Stage, ended_runs
from runs.models import Event, Run
from tests.support.model_server import call, say
from tests.support.runs import configure, one_step, review, work, write
from workflows.library.entries import Entry

pytestmark = pytest.mark.whole_runs

FAN = """
id: fan
name: Fan
start: split
model: compatible:wide
terse: true
nodes:
  - {id: split, type: fan_out}
  - {id: a, type: prompt, prompt: Left side, model: "compatible:own", terse: false}
  - {id: b, type: prompt, prompt: Right side}
  - {id: join, type: fan_in}
  - {id: done, type: terminal}
edges:
  - {from: split, to: a}
  - {from: split, to: b}
  - {from: a, to: join}
  - {from: b, to: join}
  - {from: join, to: done}
"""


def test_a_nodes_model_wins_over_the_workflows_and_a_runs_pin_over_both(
    start, model, owner, project
):
    project.members.update(model="compatible:members")
    workflow = one_step({"model": "compatible:nodes"}, model="compatible:workflows")

    work(start(workflow))
    work(start(one_step(model="compatible:workflows")))
    work(start_run(owner, project, "Again", workflow, model="compatible:pin"))

    assert [each.model for each in model.requests] == ["nodes", "workflows", "pin"]


def test_the_projects_pin_decides_for_every_branch_and_the_timeline_says_so(start, model, project):
    project.model = "compatible:projects"
    project.save()

    run = work(start(Entry.from_text(FAN.replace("compatible:own", "openai:keyless"), "fan.yaml")))

    assert [each.model for each in model.requests] == ["projects", "projects"]
    notes = Event.objects.filter(run__parent=run, type="workflow.note")
    assert sorted(note.payload["text"] for note in notes) == [
        f"This step names {name}, but the project is pinned to compatible:projects, which it uses."
        for name in ("compatible:wide", "openai:keyless")
    ]


def test_the_branches_of_a_fan_inherit(start, model):
    work(start(Entry.from_text(FAN, "fan.yaml")))

    asked = {
        side: (request.model, "Be terse" in request.text)
        for request in model.requests
        for side in ("Left side", "Right side")
        if f"\n{side}\n" in request.last
    }
    assert asked == {"Left side": ("own", False), "Right side": ("wide", True)}


@pytest.mark.parametrize("name", ["anthropic:claude-sonnet-5-5", "gpt", "http://127.0.0.1/v1"])
def test_an_unusable_model_is_refused_before_any_spend(start, model, monkeypatch, name):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    with pytest.raises(Refusal) as refused:
        start(one_step({"model": name}))
    assert (refused.value.code, Run.objects.count(), model.requests) == ("no_model", 0, [])


def test_an_address_in_a_models_name_is_only_a_name(start, model):
    work(start(one_step(model=f"compatible:{model.url}/elsewhere")))

    assert {request.path for request in model.requests} == {"/v1/chat/completions"}


def test_max_turns_has_a_status_of_its_own(start, model, checkout, owner, project, client):
    configure(checkout, max_turns=1)
    numbers = count(1)
    model.respond_with(lambda request: write(f"{next(numbers)}.txt", "x"))

    run = work(start(one_step({"max_turns": 2}, max_turns=5)))

    assert (run.status, len(model.requests)) == ("max_turns", 2)
    assert run.events.last().payload["status"] == "max_turns"
    assert list(ended_runs(project, Stage.PROBLEMS)) == [run]
    client.force_login(owner)
    assert "Out of turns" in client.get(run.get_absolute_url()).text
    assert retry_run(owner, run).status == "pending"


def test_json_output_is_checked_and_asked_for_again(start, model):
    model.script(say("Here: {}"), say('{"a": NaN}'), say('```json\n{"a": 1}\n```'))

    run = work(start(one_step(output_format="json")))

    assert json.loads(run.steps.first().output) == {"a": 1}
    assert "did not parse" in model.requests[1].last
    assert run.status == "completed"


def test_output_that_never_becomes_json_fails_by_name(start):
    assert work(start(one_step(output_format="json"))).status_reason == "model_invalid_json"


@pytest.mark.parametrize(
    ("provider", "name", "sent"),
    [
        ("compatible", "local", '"reasoning_effort": "low"'),
        pytest.param("ollama", "local", '"reasoning_effort": "low"', marks=pytest.mark.slow),
        pytest.param("openai", "gpt-5.2", '"reasoning_effort": "low"', marks=pytest.mark.slow),
        pytest.param("anthropic", "claude-sonnet-5-5", '"effort": "low"', marks=pytest.mark.slow),
        pytest.param("google", "gemini-3.8-flash", '_level": "LOW"', marks=pytest.mark.slow),
    ],
)
def test_reasoning_effort_goes_on_the_wire(start, model, provider, name, sent):
    getattr(model, f"use_{provider}")(name)

    work(start(one_step({"reasoning_effort": "low"})))
    work(start(one_step()))

    step, plain = (json.dumps(request.body) for request in model.requests)
    assert sent in step
    assert sent not in plain


@pytest.fixture
def remembered(start, owner, project):
    set_core_context(owner, project, "Please note that the cache is not in `the dir`.")


def test_memory_can_be_bypassed(start, model, remembered):
    work(start(one_step({"bypass_memory": True})))
    work(start(one_step()))

    step, plain = model.requests
    assert "cache" not in step.text
    assert "_memory" not in str(step.body["tools"])
    assert "Please note that the cache" in plain.system


def test_terse_mode_asks_for_brevity_and_compresses_memory(start, model, remembered):
    work(start(one_step(terse=True)))

    assert "Be terse" in model.requests[0].last
    assert '"cache is not in `the dir`."' in model.requests[0].system


@pytest.mark.parametrize(
    ("setting", "kinds"),
    [
        (None, ["A person's review"]),
        (False, []),
        (True, ["An agent's report", "A person's review", "An agent's report"]),
    ],
)
def test_automatic_memory_decides_what_the_scribe_learns_from(start, model, owner, setting, kinds):
    model.script(write("a", "b"))
    run = work(start(one_step({"auto_memory": setting})))

    review(owner, review(owner, run, "request-changes", feedback="Not like that."))

    assert [each["kind"] for each in RunLog.objects.get().setbacks] == kinds


def test_a_table_comes_as_tsv_but_a_file_as_it_is(start, model, checkout):
    rows = json.dumps([{"name": "a\tb", "size": 1.5}, {"name": "c", "tags": [None]}], indent=2)
    model.script(write("t.json", rows), call("run_command", command="cat t.json"))
    model.script(call("read_file", path="t.json"))
    run = start(one_step(tsv_tool_results=True))
    Run.objects.update(auto_approve_tools=True)

    work(run)

    assert model.requests[2].last == "name\tsize\ttags\na\\tb\t1.5\t\nc\t\t[null]\n[exit code 0]"
    assert '"size": 1.5' in model.requests[3].last
