"""The official client, over real HTTP."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from mcp import MCPError

from agentweaver.mcp_server.catalog import TOOLS, TOOLSETS
from tests.runs.web.pages.server import start_working
from tests.support.coordination import part
from tests.support.mcp import calls_on
from tests.support.model_server import call
from tests.support.runs import work

pytestmark = pytest.mark.slow

# The run of these tests was not coordinated or previewed, and nothing was generated.
NOTHING_TO_READ = {
    *("coordinator_outcome_spec_get", "coordinator_work_plan_get", "orchestration_topology"),
    *("run_output_revision", "run_output_file", "run_get_preview"),
    *("workflow_generation_get", "blueprint_generation_get"),
}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_tools_are_listed_with_the_arguments_of_their_routes(mcp, owner, mode):
    tools = mcp(owner, mode).tools()

    assert tools.keys() == TOOLS.keys()
    for tool in tools.values():
        Draft202012Validator.check_schema(tool.input_schema)
        assert "$ref" not in str(tool.input_schema)
    start = tools["coordinator_start"].input_schema
    assert start["required"] == ["project_id", "goal"]
    assert start["properties"]["start_mode"]["enum"] == ["define_outcome", "direct", "auto"]
    assert {"q", "tags", "page"} <= tools["memory_search"].input_schema["properties"].keys()
    assert tools["run_status"].annotations.read_only_hint
    for lands_or_spends in ("run_review", "run_raise_budget", "run_continue"):
        assert tools[lands_or_spends].annotations.destructive_hint


def test_a_client_can_ask_for_some_toolsets(mcp, owner):
    listed = mcp(owner, query="?toolsets=Team,+board").tools()
    assert list(listed) == [tool.name for tool in TOOLSETS["board"] + TOOLSETS["team"]]

    async def misspelt(client):
        with pytest.raises(MCPError, match=r"no toolset bord\. There are: projects, runs"):
            await client.list_tools()

    mcp(owner, query="?toolsets=bord").do(misspelt)


def test_every_tool_reaches_its_action_for_an_owner(mcp, in_review, owner):
    table = calls_on(in_review)
    for last in (
        *("run_review", "run_take_over", "run_hand_back", "coordinator_steer"),
        *("run_cancel", "run_archive", "run_retry"),
        *("run_follow_up", "backlog_archive_task", "backlog_delete_task", "project_delete"),
    ):
        table[last] = table.pop(last)

    client = mcp(owner)
    for name, tool in client.tools().items():
        Draft202012Validator(tool.input_schema).validate(table[name])

    answers = client.walk(table)

    for_agents = ("send", "claim", "deliver", "acknowledge")
    not_asked = ("run_answer_question", "run_approve_tool", "run_deny_tool", "run_continue")
    not_drafted = ("coordinator_outcome_spec_confirm", "coordinator_outcome_spec_revise")
    assert {name: code for name, code in answers.items() if code != "ok"} == {
        **{f"agent_message_{verb}": "forbidden" for verb in for_agents},
        **dict.fromkeys(NOTHING_TO_READ, "not_found"),
        **dict.fromkeys([*not_asked, *not_drafted], "request_not_open"),
        # What the calls before them left in the way.
        "decision_inbox_reject": "entry_already_resolved",
        "run_revert": "run_not_revertible",
        "run_follow_up": "follow_up_in_progress",
        "project_delete": "project_has_active_runs",
    }


def test_a_refusal_is_a_tool_error_with_its_code(mcp, in_review, owner, project):
    client, run_id, project_id = mcp(owner), str(in_review.pk), str(project.pk)

    stale = client.refusal("run_review", run_id=run_id, approved=True, tree_hash="0" * 40)
    assert stale["error"] == "stale_tree"
    assert "task" in client.refusal("run_submit", project_id=project_id)["fields"]
    assert "takes no force" in client.refusal("run_cancel", run_id=run_id, force=True)["message"]
    assert "run_id" in client.refusal("run_status")["message"]
    assert client.refusal("run_status", run_id="latest")["error"] == "not_found"
    assert "300" in client.refusal("run_watch", run_id=run_id, timeout_seconds=301)["message"]
    assert "NUL" in client.refusal("run_submit", project_id=project_id, task="\0")["message"]
    listed = client.refusal("memory_search", project_id=project_id, tags=["a", "b"])
    assert "tags: Give one value" in listed["message"]

    async def unknown(client):
        with pytest.raises(MCPError, match="no tool called"):
            await client.call_tool("start_over", {})

    client.do(unknown)


@pytest.mark.parametrize("name", ["..", "default/yaml"])
def test_an_argument_cannot_choose_another_route(mcp, owner, project, name):
    refusal = mcp(owner).refusal("workflow_get", project_id=str(project.pk), workflow_id=name)
    assert "not a valid value" in refusal["message"]


def test_a_page_of_a_list_says_how_much_there_is(mcp, owner):
    whole, page = (mcp(owner)("list_blueprints", **query) for query in ({}, {"page_size": 1}))
    assert (len(page["blueprints"]), page["total_count"]) == (1, len(whole["blueprints"]))


def test_watching_ends_at_the_time_limit_or_when_a_person_is_needed(mcp, start, model, owner):
    model.script(call("write_file", path="docs/a b.txt", content="Hello\n"))
    client, run = mcp(owner), start()
    early = client("run_watch", run_id=str(run.pk), timeout_seconds=0)
    assert (early["timed_out"], early["ended"], early["waiting"]) == (True, False, [])

    worker = start_working(run)
    later = client("run_watch", run_id=str(run.pk), timeout_seconds=120, after=1)
    worker.join()

    assert [request["kind"] for request in later["waiting"]] == ["review"]
    assert not later["timed_out"]
    assert later["events"][-1]["sequence"] == later["last_sequence"]
    file = client("run_get_file", run_id=str(run.pk), path="docs/a b.txt/content")
    assert file["content"] == "Hello\n"


def test_watching_shows_what_a_child_asks(mcp, coordinate, team, owner):
    team.parts = [part("a"), part("b", "a")]
    team.does["Do a."] = [call("ask_question", question="Which colour?")]
    client, run = mcp(owner), work(coordinate())

    [asked] = client("run_watch", run_id=str(run.pk))["waiting"]
    assert asked["run_id"] == str(run.children.get().pk)
    client(
        "run_answer_question", run_id=asked["run_id"], request_id=asked["request_id"], answer="Red"
    )
    work(run)
    assert client("run_watch", run_id=str(run.pk))["ended"]


def test_the_manual_lists_every_tool():
    manual = (Path(__file__).parents[3] / "docs/mcp.md").read_text()
    for name, tools in TOOLSETS.items():
        row = re.search(rf"^\| `{name}` \|(.*)", manual, re.MULTILINE)[1]
        assert set(re.findall(r"`(\w+)`", row)) == {tool.name for tool in tools}


def test_the_web_process_starts_without_the_sdk():
    program = (
        "import sys, agentweaver.asgi, agentweaver.cli; from django.urls import get_resolver; "
        "get_resolver().check(); sys.exit('mcp' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
