"""Tokens, scopes and rate limits are REST's own."""

import asyncio
import json
import sys
from types import SimpleNamespace

import httpx
import pytest
from mcp import Client, MCPError, StdioServerParameters

from agentweaver.mcp_server.catalog import TOOLS, TOOLSETS
from memory import credentials
from projects.people.accounts import throttling
from projects.people.accounts.actions import create_api_token
from projects.people.accounts.models import ApiToken
from tests.support.mcp import McpUser, calls_on

pytestmark = pytest.mark.slow

PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


def test_a_token_is_as_narrow_here_as_in_rest(mcp, in_review, owner, project):
    reader, run_id = mcp(owner, read_only=True), str(in_review.pk)
    assert "diff" not in reader("run_status", run_id=run_id)
    assert reader.refusal("run_review", run_id=run_id, approved=True)["error"] == "forbidden"
    assert mcp(owner, project=project).refusal("project_create", name="B")["error"] == "forbidden"


def test_only_a_good_token_from_our_own_origin_gets_in(mcp, owner):
    def post(**headers):
        headers["Accept"] = "application/json, text/event-stream"
        return httpx.post(f"{mcp.url}/mcp", json=PING, headers=headers, trust_env=False)

    bearer = f"Bearer {create_api_token(owner, 'Tests')}"
    assert post(Authorization=bearer, Origin=mcp.url).json()["result"] == {}
    assert post(Authorization=bearer, Origin="https://elsewhere.test").status_code == 403
    assert post(Authorization=bearer, Host="elsewhere.test").status_code == 403
    assert (post().status_code, post().headers["WWW-Authenticate"]) == (401, "Bearer")
    ApiToken.objects.all().delete()
    assert post(Authorization=bearer).json()["error"] == "unauthorized"


def test_wrong_tokens_are_limited_together_with_those_sent_to_rest(mcp, owner, monkeypatch):
    monkeypatch.setattr(throttling, "time", SimpleNamespace(time=lambda: 6015))
    monkeypatch.setattr(throttling, "FAILED_SIGN_INS_A_MINUTE", 2)

    def post(path, token):
        headers = {"Accept": "application/json, text/event-stream"}
        headers["Authorization"] = f"Bearer {token}"
        return httpx.post(mcp.url + path, json=PING, headers=headers, trust_env=False).status_code

    assert [post(path, "aw_old") for path in ("/mcp", "/api/projects", "/mcp")] == [401, 401, 429]
    assert post("/mcp", create_api_token(owner, "Tests")) == 200


def test_the_bridge_names_the_setting_when_its_host_is_forbidden(mcp, owner, settings):
    settings.ALLOWED_HOSTS = ["localhost"]
    command = StdioServerParameters(
        command=sys.executable,
        args=["-m", "agentweaver", "mcp", "--url", mcp.url],
        env={"AGENTWEAVER_TOKEN": create_api_token(owner, "Tests")},
    )

    async def refusal():
        async with Client(command, mode="legacy") as client:
            with pytest.raises(MCPError, match="AGENTWEAVER_ALLOWED_HOSTS"):
                await client.list_tools()
            return (await client.call_tool("project_list", {})).structured_content

    assert asyncio.run(refusal())["error"] == "forbidden"


@pytest.fixture
def two_requests_a_minute(settings, monkeypatch):
    settings.AGENTWEAVER_API_REQUESTS_PER_MINUTE = 2
    monkeypatch.setattr(throttling, "_limiter", throttling.Limiter())
    monkeypatch.setattr(throttling, "time", SimpleNamespace(time=lambda: 15))


def test_calls_and_rest_requests_share_one_rate_limit(mcp, api, owner, two_requests_a_minute):
    assert api(owner).get("/api/projects").status_code == 200
    mcp(owner)("project_list")

    refusal = mcp(owner).refusal("project_list")
    assert (refusal["error"], refusal["retry_after"]) == ("rate_limited", 45)
    assert api(owner).get("/api/projects").status_code == 429


def send(mcp, user, content):
    headers = {
        "Accept": "application/json, text/event-stream",
        "Authorization": f"Bearer {create_api_token(user, 'Tests')}",
        "Content-Type": "application/json",
    }
    return httpx.post(f"{mcp.url}/mcp", content=content, headers=headers, trust_env=False)


def test_messages_that_call_no_tool_are_limited_too(mcp, api, owner, two_requests_a_minute):
    answers = [send(mcp, owner, json.dumps(PING | {"method": "tools/list"})) for _ in range(9)]

    assert [each.status_code for each in answers] == [200] * 8 + [429]
    assert (answers[-1].json()["error"], answers[-1].headers["Retry-After"]) == (
        "rate_limited",
        "45",
    )
    assert api(owner).get("/api/projects").status_code == 200


def test_a_message_that_is_too_large_or_too_deep_is_refused(mcp, owner, project):
    def nested(levels):
        call = PING | {"method": "tools/call", "params": {"name": "project_create"}}
        call["params"]["arguments"] = {"name": "HERE"}
        return json.dumps(call).replace('"HERE"', "[" * levels + "]" * levels)

    assert send(mcp, owner, nested(2**20)).status_code == 413
    assert send(mcp, owner, nested(100_000)).status_code == 400
    assert "nested more than 64 levels" in send(mcp, owner, nested(100)).text
    long_path = {"project_id": str(project.pk), "path": "a" * 100_000}
    refusal = mcp(owner).refusal("get_project_workspace_file", **long_path)
    assert refusal["error"] == "address_too_long"


def test_a_run_that_started_is_named_though_watching_it_is_refused(
    mcp, start, owner, project, two_requests_a_minute
):
    goal = {"project_id": str(project.pk), "goal": "Greet", "timeout_seconds": 0}
    refusal = mcp(owner).refusal("run_task", **goal)
    assert (refusal["error"], refusal["run_id"]) == ("rate_limited", str(project.runs.get().pk))


def test_a_run_credential_sends_and_acknowledges_but_cannot_review(mcp, in_review, project):
    names = list(project.members.assignable().values_list("name", flat=True)[:2])
    sender, recipient = (
        McpUser(mcp.url, credentials.issue(project, name, in_review.pk)) for name in names
    )
    here = {"project_id": str(project.pk)}
    for _ in range(2):
        sender("agent_message_send", **here, recipient=names[1], content="Hi", idempotency_key="a")

    [message] = recipient("agent_message_claim", **here)["items"]
    recipient("agent_message_deliver", **here, message_id=message["id"])
    receipt = recipient("agent_message_acknowledge", **here, message_id=message["id"])
    assert (receipt["sender"], receipt["status"]) == (names[0], "acknowledged")
    refusal = sender.refusal("run_review", run_id=str(in_review.pk), approved=True)
    assert refusal["error"] == "unauthorized"


def test_a_run_credential_opens_the_memory_and_message_tools_and_no_others(mcp, in_review, project):
    calls = calls_on(in_review)
    name = calls["memory_list"]["agent_name"]
    agent = McpUser(mcp.url, credentials.issue(project, name, in_review.pk))
    opened = {tool.name for tool in (*TOOLSETS["memory"], *TOOLSETS["messages"])}
    assert agent.tools().keys() == opened

    outcomes = agent.walk(calls)
    assert {n for n in TOOLS if outcomes[n] == "unauthorized"} == TOOLS.keys() - opened
    assert {outcomes[n] for n in ("agent_message_send", "memory_record")} == {"ok"}
    assert {outcomes[n] for n in ("decision_create", "memory_export")} == {"forbidden"}
    elsewhere = mcp(in_review.created_by)("project_create", name="Another")["project_id"]
    assert agent.refusal("agent_message_list", project_id=elsewhere)["error"] == "not_found"
