"""The official MCP client against ``/mcp``, and the table that walks every tool for access."""

import asyncio
import uuid
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from agentweaver.mcp_server.catalog import TOOLS
from agentweaver.mcp_server.tool import Effect
from memory import credentials
from memory.agent_memory.actions import record_memory
from memory.decisions import inbox, ledger
from memory.messages.sending import send_message
from memory.sessions.actions import start_session
from projects.people.accounts.actions import create_api_token
from projects.squads import casting
from runs.intake.board.actions import capture_task
from tests.runs.web.pages.server import AsgiServer
from workflows.skills.actions import save_skill


@asynccontextmanager
async def connect(url, token, mode="auto", query=""):
    headers = {"Authorization": f"Bearer {token}"}
    async with (
        httpx2.AsyncClient(headers=headers, trust_env=False, verify=False, timeout=120) as http,
        Client(streamable_http_client(f"{url}/mcp{query}", http_client=http), mode=mode) as client,
    ):
        yield client


class McpUser:
    """Calls tools from a test that is not asynchronous."""

    def __init__(self, url, token, mode="auto", query=""):
        self.connect = lambda: connect(url, token, mode, query)

    def do(self, request):
        async def session():
            async with self.connect() as client:
                return await request(client)

        return asyncio.run(session())

    def tools(self):
        """What the server lists, by name."""
        return {tool.name: tool for tool in self.do(lambda client: client.list_tools()).tools}

    def __call__(self, tool, /, **arguments):
        """The answer of a call that must succeed."""
        result = self.do(lambda client: client.call_tool(tool, arguments))
        assert not result.is_error, result.content
        return result.structured_content

    def refusal(self, tool, /, **arguments):
        result = self.do(lambda client: client.call_tool(tool, arguments))
        assert result.is_error, result.content
        return result.structured_content

    def walk(self, table):
        """Call every tool of ``table``. Returns each one's error code, or "ok"."""

        async def each(client):
            return {name: await client.call_tool(name, given) for name, given in table.items()}

        results = self.do(each).items()
        return {n: r.structured_content["error"] if r.is_error else "ok" for n, r in results}


@pytest.fixture
def mcp(transactional_db):
    """``mcp(user)`` is a client with a real token, of a real server at ``mcp.url``."""
    with AsgiServer() as server:

        def client_for(user, mode="auto", query="", **scope):
            return McpUser(server.url, create_api_token(user, "Tests", **scope), mode, query)

        client_for.url = server.url
        yield client_for


SITE_WIDE = {
    name for name, tool in TOOLS.items() if not {"project_id", "run_id"} & {*tool.placeholders}
}
"""Tools that name no project. Anyone with a token may call them."""

WRITING = {name for name, tool in TOOLS.items() if tool.effect is not Effect.READS} - SITE_WIDE


def check_access(mcp, run, outsider, viewer):
    """Call every tool that the server lists, as an outsider and as a viewer of ``run``."""
    calls = calls_on(run)
    table = {name: calls[name] for name in mcp(outsider).tools()}
    harmless = mcp(run.created_by).walk({n: table[n] for n in table if n not in WRITING})
    assert set(harmless.values()) == {"ok", "not_found"}, harmless

    assert str(run.project_id) not in str(mcp(outsider)("project_list"))
    hidden = dict.fromkeys(table.keys() - SITE_WIDE, "not_found")
    for user, expected in [(outsider, hidden), (viewer, dict.fromkeys(WRITING, "forbidden"))]:
        faults = mcp(user).walk(table).items() - (harmless | expected).items()
        assert not faults, f"{user}: {faults}"


def calls_on(run):
    """Sound arguments for every tool, aimed at things that exist in the run's project.

    The run must have changed hello.txt and be waiting for review, as ``in_review`` is.
    """
    project, owner = run.project, run.created_by
    member, other = project.members.assignable().values_list("name", flat=True)[:2]
    agent = credentials.verify(credentials.issue(project, member, run.pk))
    wording = {"type": "scope", "title": "Small steps", "content": "Keep changes small."}
    start_session(owner, project, focus_area="Greetings")
    skill = "---\nname: sorting\ndescription: Sorting bugs.\n---\nReproduce it first.\n"
    save_skill(owner, project, "sorting", text=skill, expected_digest=None)
    squad = {"mode": "scenario", "template_id": "software-development"}
    values = {
        "project_id": project.pk,
        "run_id": run.pk,
        "other_id": run.pk,
        "request_id": run.pending_request().pk,
        "task_id": capture_task(owner, project, title="Later")[0].pk,
        "decision_id": ledger.record_decision(owner, project, **wording).pk,
        "entry_id": inbox.submit_entry(owner, project, agent_name=member, **wording).pk,
        "memory_id": record_memory(owner, project, agent_name=member, content="Be brief.").pk,
        "proposal_id": casting.cast(owner, project, **squad).pk,
        "message_id": send_message(agent, recipient=other, content="Done?").pk,
        "job_id": uuid.uuid4(),
        "revision_id": uuid.uuid4(),
        "workflow_id": "bug-fix",
        "skill_id": "sorting",
        "member_name": member,
        "agent_name": member,
        "path": "hello.txt",
    }
    request = {"request_id": str(values["request_id"])}
    bodies = {
        "project_create": {"name": "Another"},
        "project_rename": {"name": "Renamed"},
        "project_configure": {"pin": "compatible:other"},
        "project_delete": {"confirm": "true"},
        "get_project_workspace_file": {"path": "README.md"},
        "sandbox_policy_set": {"network_enabled": True},
        "run_submit": {"task": "More"},
        "run_task": {"goal": "More", "timeout_seconds": 0},
        "run_ask_author": {"text": "Why?"},
        "run_follow_up": {"prompt": "More"},
        "run_fork": {"step_id": run.steps.first().pk},
        "run_review": {"approved": True},
        "run_answer_question": {"answer": "Yes"},
        "run_approve_tool": request,
        "run_deny_tool": request,
        "run_continue": request,
        "run_raise_budget": {"tokens": 1000},
        "coordinator_start": {"goal": "More"},
        "coordinator_outcome_spec_revise": {"feedback": "Less"},
        "coordinator_steer": {"kind": "stop"},
        "workflow_validate": {"yaml": run.pinned_yaml},
        "workflow_save": {"yaml": run.pinned_yaml.replace("id: default", "id: bug-fix")},
        "workflow_generate": {"description": "Triage"},
        "skill_save": {"text": skill},
        "validate_blueprint": {"blueprint": {"id": "empty"}},
        "blueprint_generate": {"description": "A docs team"},
        "backlog_capture_task": {"title": "More"},
        "backlog_edit_task": {"title": "Sooner"},
        "backlog_reorder_task": {"target_index": 0},
        "backlog_set_settings": {"pickup_autopilot": True},
        "team_cast": squad,
        "team_cast_confirm": {"intent": "add"},
        "team_member_add": {"role_id": "writer"},
        "decision_create": wording,
        "decision_update": {"status": "archived"},
        "decision_inbox_submit": {**wording, "agent_name": member},
        "squad_decide": {**wording, "agent_name": member},
        "memory_record": {"content": "Test first."},
        "agent_message_send": {"recipient": other, "content": "Hello"},
        "session_start": {"focus_area": "Farewells"},
        "session_update": {"summary": "Done"},
    }
    values = {key: v if isinstance(v, int) else str(v) for key, v in values.items()}
    return {
        name: {key: values[key] for key in tool.placeholders} | bodies.get(name, {})
        for name, tool in TOOLS.items()
    }
