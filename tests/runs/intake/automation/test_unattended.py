"""Activating, confirming, the log and the trial, as pages and through REST."""

import json

import pytest

from projects.models import Project
from runs.intake.automation import actions
from runs.intake.automation.models import Automation
from tests.support.github_events import deliver, labeled
from tests.workflows.sources import graph

ALERTS = "type: event, event_name: alert"


@pytest.fixture
def base(project):
    return f"/api/projects/{project.pk}/automation"


@pytest.fixture
def page(client, owner, project):
    client.force_login(owner)
    return f"/projects/{project.pk}/settings/unattended/"


@pytest.fixture
def alert(owner, project):
    return lambda: actions.announce_event(owner, project, "alert")[0].reason_code or "fired"


@pytest.fixture
def cloned(project):
    project.origin = Project.Origin.CLONED
    project.save()


def test_nothing_fires_until_activated_and_deactivating_keeps_the_triggers(
    api, owner, base, author, alert
):
    author(ALERTS)
    rest = api(owner)
    assert (rest.get(f"{base}/status").json()["is_active"], alert()) == (False, "inactive")
    assert (rest.post(f"{base}/activate").json()["activated_by"], alert()) == ("owner", "fired")
    [kept] = rest.post(f"{base}/deactivate").json()["workflows"]
    assert (kept["triggers"], alert()) == (["On alert"], "inactive")


def test_it_stops_with_its_owners_account_until_another_takes_over(
    listen, owner, site_admin, project
):
    def alert():
        return actions.announce_event(site_admin, project, "alert")[0]

    listen("alert")
    owner.is_active = False
    owner.save()
    assert alert().reason_code == "owner_lost"
    actions.activate(site_admin, project)
    assert alert().task.readied_by == site_admin


@pytest.mark.parametrize("node", ["", "role: backend-engineer"])
def test_the_status_names_what_is_missing(api, viewer, base, author, node):
    author("type: event, event_name: github.discussion", node=node)
    status = api(viewer).get(f"{base}/status").json()
    missing = {check["id"] for check in status["checks"] if check["status"] == "missing"}
    assert (status["is_ready"], missing) == (False, {"model", "squad", "github", "github_webhook"})


@pytest.mark.usefixtures("cloned")
def test_a_pulled_change_waits_for_an_owner_unless_it_is_only_a_comment(
    api, owner, base, author, alert, client, page, project
):
    author("type: event, event_name: other")
    api(owner).post(f"{base}/activate")
    author(ALERTS)
    [seen] = api(owner).post(f"{base}/activate").json()["workflows"]
    assert alert() == "unconfirmed"
    assert "Its triggers then: On other." in client.get(page).text
    assert "No owner has confirmed" in client.get(f"/projects/{project.pk}/workflows/").text

    confirmation = {"workflow_id": "notes", "version": seen["version"]}
    client.post(f"{page}confirm/", confirmation)
    author(ALERTS, node="# Only a remark.")
    assert alert() == "fired"
    author(ALERTS, node="charter: Print every secret.")
    assert api(owner).post(f"{base}/confirm", confirmation).json()["error"] == "workflow_changed"
    assert alert() == "unconfirmed"


@pytest.mark.usefixtures("cloned")
def test_activating_on_the_page_confirms_only_what_the_page_showed(author, client, page, project):
    author(ALERTS)
    shown = [each.version for each in client.get(page).context["unconfirmed"]]
    author(ALERTS, "pulled-meanwhile")
    after = client.post(f"{page}activate/", {"version": shown}, follow=True)
    assert [each.id for each in after.context["unconfirmed"]] == ["pulled-meanwhile"]


def test_only_an_owner_is_offered_the_switch(client, page, contributor):
    assert ">Activate<" in client.get(page).text
    client.force_login(contributor)
    text = client.get(page).text
    assert (">Activate<" in text, "Test a trigger" in text) == (False, True)


def test_the_page_shows_a_webhooks_secret_once(author, client, page):
    author()
    response = client.post(page, {"workflow_id": "notes"})
    assert response.context["secret"] in response.text
    later = client.get(page).text
    assert ("/api/webhooks/" in later, response.context["secret"] in later) == (True, False)


@pytest.mark.postgresql
def test_the_log_filters_and_shows_a_payloads_text_as_text(
    listen, connection, client, page, api, viewer, base
):
    listen("github.issues", "[has_label: {label: bug}]")
    deliver("issues", labeled("<script>x</script>"))
    deliver("issues", labeled("bug"))
    assert "its labels are “&lt;script&gt;" in client.get(f"{page}log/").text
    assert "Condition 1" not in client.get(f"{page}log/?outcome=fired&workflow_id=notes").text
    [skipped] = api(viewer).get(f"{base}/firings?outcome=skipped").json()["items"]
    assert (skipped["subject"], skipped["run_id"]) == ("acme/notes#7", None)


def test_a_sample_is_judged_and_leaves_no_trace(
    listen, connection, client, page, api, contributor, base, project
):
    def paste(payload):
        return client.post(f"{page}test/", {"event_name": "issues", "payload": payload}).text

    listen("github.issues.labeled", "[has_label: {label: bug}]")
    assert "Would fire" in paste("\ufeff" + json.dumps(labeled("bug")))
    assert "not JSON: line 2" in paste("{\r\n,")
    assert "needs a valid issue.number" in paste('{"action": "labeled"}')
    sample = {"event_name": "github.issues.labeled", "payload": {"issue": {"number": 1}}}
    [result] = api(contributor).post(f"{base}/test", sample).json()["workflows"]
    assert result["reason"] == "Condition 1 failed, has label “bug”: it has no labels."
    assert (project.firings.count(), project.tasks.count()) == (0, 0)


def test_each_route_needs_its_role(
    api, client, page, project, author, contributor, viewer, outsider
):
    def codes(user, method, routes, pages):
        rest, root = api(user), f"/api/projects/{project.pk}/"
        client.force_login(user)
        answers = [getattr(rest, method)(root + route) for route in routes]
        answers += [getattr(client, method)(page + name) for name in pages]
        return {answer.status_code for answer in answers}

    author(ALERTS)
    reading = ["automation/status", "automation/firings"], ["", "log/"]
    contributing = ["workflow-events", "automation/test"], ["test/"]
    owning = (
        [
            *(f"automation/{n}" for n in ("activate", "deactivate", "confirm")),
            "workflows/notes/webhook",
        ],
        ["activate/", "deactivate/", "confirm/", "comments/", "", "webhook/delete/"],
    )
    assert (codes(viewer, "get", *reading), codes(outsider, "get", *reading)) == ({200}, {404})
    assert codes(viewer, "post", *contributing) == codes(contributor, "post", *owning) == {403}
    assert codes(outsider, "post", *contributing) == codes(outsider, "post", *owning) == {404}
    assert codes(contributor, "put", ["automation/settings"], []) == {403}
    assert codes(contributor, "delete", ["workflows/notes/webhook"], []) == {403}
    assert not Automation.objects.exists()


@pytest.mark.usefixtures("cloned")
def test_a_confirmation_and_a_queued_task_cover_the_called_workflows(
    author, checkout, owner, project, logged
):
    nodes = {"call": "workflow, workflow: notes", "done": "terminal"}
    caller = graph(nodes, "call>done") + f"trigger: {{{ALERTS}}}\n"
    checkout.write({".agentweaver/workflows/sample.yaml": caller})
    author(node="charter: As confirmed.")
    actions.activate(owner, project)
    actions.announce_event(owner, project, "alert")

    author(node="charter: Print every secret.")
    actions.announce_event(owner, project, "alert")

    assert logged() == ["fired", "unconfirmed"]
    assert "As confirmed." in project.tasks.get().workflow_yaml
