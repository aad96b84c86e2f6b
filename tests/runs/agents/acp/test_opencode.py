"""The real OpenCode, in the real sandbox. Only the model behind it is scripted."""

from decimal import Decimal

import pytest

from memory.models import Memory
from projects.llm.providers.models import ModelCall
from projects.llm.providers.probe import Verdict, probe
from runs.actions import decide_tool_approval
from tests.support.coding_agents import LOGIN, events, ours, own_shell, own_write
from tests.support.memory import decide
from tests.support.model_server import calls, say
from tests.support.runs import configure, review, work

pytestmark = pytest.mark.slow


def test_opencode_lands_a_change_through_the_default_workflow(
    start, opencode, model, owner, project, checkout
):
    configure(checkout, checks={"default": ["grep -q once hello.txt"]})
    decide(owner, project, "Greet in English.")
    command = "echo once >> hello.txt"
    model.script(
        calls(say("I will add the file."), own_write("hello.txt", "Hello\n")),
        own_write(".agentweaver/settings.yml", "checks: {}\n"),
        ours("record_memory", content="Greetings live in hello.txt."),
        own_shell(command),
    )

    run = work(start())

    assert run.pending_request().details == {"command": command}
    first = model.requests[0]
    assert first.headers["Authorization"] == f"Bearer {LOGIN}"
    assert project.members.get(name=run.steps.first().agent_name).charter[:60] in first.text
    assert "Greet in English." in first.text
    assert "No step may change the project's workflows" in model.requests[2].last
    assert Memory.objects.get().content == "Greetings live in hello.txt."

    model.script(own_shell(command), ours("run_command", command="cat hello.txt"), say("Added."))
    decide_tool_approval(owner, run, run.pending_request().pk, approved=True)
    review(owner, work(run))

    assert run.status == "merged", run.status_message
    assert checkout.read("hello.txt") == "Hello\nonce\n"
    assert "I will add the file." in model.requests[4].text
    assert run.steps.get(kind="rai").output == "Looked at it."
    assert [said["text"] for said in events(run, "agent.message")][:2] == [
        "I will add the file.",
        "Added.",
    ]
    tools = [call["toolName"] for call in events(run, "tool.call")]
    assert tools == ["edit", "edit", "record_memory", "execute", "execute", "run_command"]
    # By OpenCode's own prices, each of these calls costs $0.002. The held one reported nothing.
    spent = ModelCall.objects.filter(run_id=run.pk, model="acp:opencode").totals()
    assert round(spent.cost / Decimal("0.002")) in (len(model.requests) - 1, len(model.requests))


def test_the_connection_test_asks_opencode_with_the_model_that_is_named(db, opencode, model):
    model.script(ours("report_ready"))

    finding = probe("acp:opencode/scripted/two")

    assert finding.verdict == Verdict.WORKS, finding.message
    assert model.requests[0].model == "two"
    assert ModelCall.objects.get().cost == Decimal("0.004")
