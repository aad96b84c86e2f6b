import pytest
from playwright.sync_api import expect

from projects.base import outbound
from projects.people.audit.models import AuditEntry
from projects.refusals import Refusal
from runs.agents.tool_servers.actions import add_server, try_server
from runs.agents.tool_servers.models import ToolServer

pytestmark = pytest.mark.whole_runs

URL = "https://tracker.test/mcp"
TOKEN = "Bearer tracker-token-0123"


@pytest.fixture
def route(project):
    return f"/api/projects/{project.pk}/mcp-servers"


@pytest.fixture
def address(project):
    return f"/projects/{project.pk}/settings/mcp/"


@pytest.mark.postgresql
def test_a_server_is_added_tested_changed_and_removed(api, route, site_admin, owner, tracker_url):
    fields = {"url": tracker_url, "allow_private": True, "secrets": {"Authorization": TOKEN}}
    made = api(site_admin).post(route, {"name": "tracker", **fields}).json()
    assert (made["secret_names"], made["needs_approval"]) == (["Authorization"], True)
    stored = [made, *ToolServer.objects.values(), *AuditEntry.objects.values()]
    assert "tracker-token" not in str(stored)

    client, one = api(owner), f"{route}/{made['server_id']}"
    tested = client.post(f"{one}/test").json()
    first = {"name": "get_issue", "description": "Read an issue.", "read_only_hint": True}
    assert (tested["problem"], tested["tested_tools"][0]) == ("", first)

    changed = client.patch(one, {"trusts_hints": True, "url": URL, "secrets": {}}).json()
    assert (changed["trusts_hints"], changed["url"]) == (True, tracker_url)
    assert changed["secret_names"] == []
    assert client.delete(one).status_code == 204
    assert client.get(route).json() == {"servers": []}


def test_what_reaches_the_machine_is_for_site_admins(api, route, owner, site_admin, project):
    client = api(owner)
    assert client.post(route, {"name": "a", "command": "true"}).status_code == 403
    assert client.post(route, {"name": "a", "url": URL, "allow_private": True}).status_code == 403
    local = client.post(route, {"name": "a", "url": "http://localhost/mcp"})
    assert local.json()["error"] == "private_address"

    one = f"{route}/{add_server(site_admin, project, name='a', command='true').pk}"
    assert client.patch(one, {"secrets": {"NODE_OPTIONS": "-i"}}).status_code == 403
    assert client.patch(one, {"is_enabled": False}).status_code == 200


def test_only_a_site_admin_lets_a_server_act_as_agents(
    api, client, route, address, site_admin, owner, contributor, viewer, outsider
):
    fields = {"name": "relay", "url": URL, "acts_as_agent": True}
    answers = [api(user).post(route, fields) for user in (owner, contributor, viewer, outsider)]
    assert [answer.status_code for answer in answers] == [403, 403, 403, 404]

    plain = api(owner).post(route, {"name": "plain", "url": URL}).json()["server_id"]
    assert api(owner).patch(f"{route}/{plain}", fields).json()["acts_as_agent"] is False

    made = api(site_admin).post(route, fields).json()
    one = f"{route}/{made['server_id']}"
    assert made["acts_as_agent"] is True
    assert api(owner).patch(one, {"secrets": {"X-Tenant": "mine"}}).status_code == 403
    client.force_login(owner)
    assert "acts_as_agent" not in client.get(address).text
    assert "Replace the headers" not in client.get(f"{address}{made['server_id']}/").text
    assert api(owner).patch(one, {"is_enabled": False}).status_code == 200


def test_a_name_is_judged_by_the_address_that_it_has_when_called(
    owner, project, receiver, monkeypatch
):
    monkeypatch.setattr(outbound, "resolve", lambda host: ["127.0.0.1"])
    server = add_server(owner, project, name="a", url=f"http://tracker.test:{receiver.port}/mcp")
    try_server(owner, server)
    assert "private or local" in server.problem
    assert receiver.requests == []


def test_a_failed_test_says_why(site_admin, project, receiver, settings):
    def problem(name, **fields):
        try_server(site_admin, server := add_server(site_admin, project, name=name, **fields))
        return server.problem

    receiver.statuses = [401] * 3
    secrets = {"Authorization": TOKEN}
    assert "status 401" in problem("a", url=receiver.url, allow_private=True, secrets=secrets)
    assert receiver.requests[0].headers["Authorization"] == TOKEN
    assert "not found" in problem("b", command="no-such-program")
    assert "No answer came" in problem("c", command="sleep 600", timeout_seconds=1)

    settings.SECRET_KEY = "another"
    try_server(site_admin, server := ToolServer.objects.get(name="a"))
    assert "Enter them again" in server.problem


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"name": "Two__Words"}, "name"),
        ({"name": "taken"}, "name"),
        ({"url": ""}, "url"),
        ({"url": "ftp://tracker.test"}, "url"),
        ({"timeout_seconds": 601}, "timeout_seconds"),
        ({"secrets": {"Host": "elsewhere.test"}}, "secrets"),
        ({"secrets": {"X-Key": "a\r\nb: c"}}, "secrets"),
    ],
)
def test_bad_input_is_refused_by_its_field(owner, project, fields, field):
    add_server(owner, project, name="taken", url=URL)
    with pytest.raises(Refusal) as refused:
        add_server(owner, project, **{"name": "tracker", "url": URL} | fields)
    assert refused.value.details["field"] == field


def test_only_owners_manage_servers(
    api, client, route, address, project, owner, contributor, viewer, outsider
):
    pk = add_server(owner, project, name="tracker", url=f"{URL}/open-sesame").pk
    for user, status in [(contributor, 403), (viewer, 403), (outsider, 404)]:
        rest, one, page = api(user), f"{route}/{pk}", f"{address}{pk}/"
        client.force_login(user)
        answers = [
            *(rest.get(route), rest.post(route, {}), rest.get(one), rest.patch(one, {})),
            *(rest.delete(one), rest.post(f"{one}/test"), client.get(page)),
            *(client.post(path) for path in (address, page, f"{page}test/", f"{page}remove/")),
        ]
        assert {answer.status_code for answer in answers} == {status}

    assert client.get(address).status_code == 404
    client.force_login(viewer)
    seen = client.get(address).text
    assert "tracker.test" in seen
    assert "/open-sesame" not in seen


def test_a_form_that_comes_back_does_not_repeat_its_secrets(client, owner, address):
    client.force_login(owner)
    typed = {"name": "Bad Name", "url": URL, "secrets": f"\ufeffAuthorization: {TOKEN}\r\n\r\n"}
    page = client.post(address, typed).text
    assert "Use lower-case letters" in page
    assert "tracker-token" not in page


def test_an_owner_tests_changes_and_removes_in_the_admin(client, owner, connect):
    server, listing = connect(), "/admin/tool_servers/toolserver/"
    client.force_login(owner)
    client.post(listing, {"action": "test_connection", "_selected_action": server.pk})
    client.post(f"{listing}{server.pk}/change/", {"allowed_tools": "a b", "timeout_seconds": 5})
    server.refresh_from_db()
    assert not server.problem
    assert (server.tested_tools[0]["name"], server.allowed_tools) == ("get_issue", ["a", "b"])

    client.post(f"{listing}{server.pk}/delete/", {"post": "yes"})
    done = {*AuditEntry.objects.filter(actor=owner).values_list("action", flat=True)}
    assert {"mcp_server.changed", "mcp_server.removed"} <= done
    assert not ToolServer.objects.exists()


@pytest.mark.slow
def test_a_site_admin_connects_a_server_in_the_browser(sign_in, site_admin, address, tracker_url):
    page = sign_in(site_admin, address)
    page.get_by_label("Name").fill("tracker")
    page.get_by_label("URL").fill(tracker_url)
    page.get_by_label("Allow a private address").check()
    page.get_by_label("Headers").fill(f"Authorization: {TOKEN}")
    page.get_by_role("button", name="Add and test").click()
    expect(page.get_by_text("Test passed")).to_be_visible()

    page.get_by_label("Trust its read-only hints").check()
    page.get_by_label("Only these tools").fill("get_*, open_issue")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("listitem").filter(has_text="get_issue")).to_contain_text("Read-only")
    expect(page.get_by_role("listitem").filter(has_text="whoami")).to_contain_text("Not offered")
    expect(page.get_by_text("Stored now: Authorization")).to_be_visible()
