"""A site whose only model is a coding agent."""

from pathlib import Path

import pytest

from projects.providers.client import ProviderError, request
from projects.providers.selection import choose_model
from runs.actions import start_orchestration
from tests.support.runs import review, work

pytestmark = pytest.mark.slow


def everyone(agent):
    import re

    tools = [tool["name"] for tool in agent.mcp("tools/list")["tools"]] if agent.servers else []
    facts = {"reason": "It fits.", "produces_code": False}
    if "submit_workflow" in tools:
        agent.use("submit_workflow", workflow_id="default", **facts)
    elif "submit_plan" in tools:
        member = re.search(r"The squad:\n- (.+?),", agent.prompt)[1]
        part = {"id": "a", "title": "Greet", "scope": "Greet.", "agent": member, "depends_on": []}
        agent.use("submit_plan", subtasks=[part], **facts)
    elif "submit_verdict" in tools:
        agent.use("submit_verdict", verdict="pass", feedback="Safe.")
    elif "record_memory" in tools:
        Path("hello.txt").write_text("Hello\n")
    agent.say("Done.")


def test_it_coordinates_works_and_reviews(
    start, stand_in, settings, model, owner, project, checkout
):
    stand_in(everyone)
    settings.AGENTWEAVER_MODEL = "acp:stand-in"

    run = work(start_orchestration(owner, project, "Greet people", "", mode="direct"))
    assert run.status == "awaiting_review", run.status_message
    review(owner, run)

    assert (run.status, run.children.count()) == ("merged", 1)
    assert checkout.read("hello.txt") == "Hello\n"
    assert not model.requests


def test_outside_a_run_it_is_refused_its_own_tools_and_its_failure_is_named(stand_in):
    def play(agent):
        raise agent.Failure(-32603, f"Allowed: {agent.ask('execute', 'Shell', command='ls')}")

    stand_in(play)

    with pytest.raises(ProviderError, match="stand-in failed: Allowed: False"):
        request(choose_model("acp:stand-in"), [], [])
