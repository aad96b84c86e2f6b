"""Triggers fire with no webhook, and once where there is one."""

import json
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from projects.repository.forge.actions import connect, disconnect
from projects.repository.forge.connecting import forge_of
from runs.intake.automation import actions
from runs.intake.automation.models import Automation
from runs.intake.forge import polling
from tests.support import github_events as hooks
from tests.support.github_server import refusal
from tests.support.jobs import deliver as carry_out
from tests.support.pull_requests import answers, look, see_through
from tests.support.runs import write
from tests.support.workflows import notes

pytestmark = pytest.mark.whole_runs


@pytest.fixture
def listen(checkout, owner, project, settings):
    settings.AGENTWEAVER_GITHUB_WEBHOOK_SECRET = hooks.SECRET

    def to(*events, conditions="null"):
        for number, event in enumerate(events):
            trigger = f"trigger: {{type: event, event_name: github.{event}, if: {conditions}}}\n"
            text = notes(f"w{number}", root=trigger)
            checkout.write({f".agentweaver/workflows/w{number}.yaml": text})
        actions.activate(owner, project)

    return to


@pytest.fixture
def fired(project):
    """Looks twice, since looks overlap. Gives what has fired since it was last asked."""
    known = set()

    def since_then():
        look(project), look(project)
        new = project.firings.filter(outcome="fired").exclude(pk__in=known).order_by("pk")
        found = [(each.cause.removeprefix("github."), each.url.split("/", 5)[-1]) for each in new]
        known.update(each.pk for each in new)
        return found

    return since_then


def test_a_label_fires_once_and_not_for_those_added_before_it(forge, listen, fired):
    listen("issues.labeled", conditions="[has_label: {label: agent}]")
    number = forge.open_issue("No greeting")
    forge.label(number, "bug")
    forge.label(number, "agent")
    assert fired() == [("issues.labeled", f"issues/{number}")]


def test_a_label_that_is_added_during_a_look_fires(forge, listen, fired, project, monkeypatch):
    listen("issues.labeled", conditions="[has_label: {label: agent}]")
    number = forge.open_issue("No greeting")
    client = type(forge_of(project.connection))
    activity, unlabelled = client.activity, [number]

    def after_the_list_was_read(*arguments):
        if unlabelled:
            forge.label(unlabelled.pop(), "agent")
        return activity(*arguments)

    monkeypatch.setattr(client, "activity", after_the_list_was_read)

    assert fired() == [("issues.labeled", f"issues/{number}")]


def test_each_kind_of_event_is_found(forge, listen, fired):
    listen("issues", "issue_comment", "pull_request", "pull_request_review", "push", "release")
    assert fired() == []
    pulls = "pull" if forge.kind == "github" else "pulls"

    forge.open_issue("Broken")
    assert fired() == [("issues.opened", "issues/1")]
    forge.say(1, "Me too", by="stranger")
    forge.say(1, "Confirmed")
    assert fired() == [("issue_comment.created", "issues/1")]
    forge.close(1)
    assert fired() == [("issues.closed", "issues/1")]
    forge.propose({"a.txt": "A\n"})
    assert {*fired()} == {
        ("pull_request.opened", f"{pulls}/2"),
        ("push", f"commit/{forge.tip('topic')}"),
    }
    tip = forge.commit({"a.txt": "B\n"}, "topic")
    assert {*fired()} == {("pull_request.synchronize", f"{pulls}/2"), ("push", f"commit/{tip}")}
    forge.review(2, "commented", "Good")
    assert fired() == [("pull_request_review.submitted", f"{pulls}/2")]
    forge.release("v1")
    assert ("release.published", "releases") in fired()


def test_nothing_that_we_do_on_the_forge_fires(pull, forge, listen, fired, project, model, owner):
    forge.review(pull.number, "changes_requested", "No.", [("hello.txt", 1, "Why?")])
    run = look(project)
    listen("issue_comment", "pull_request", "pull_request_review.submitted", "push")
    fired()
    model.script(write("hello.txt", "Hi\nand\nwelcome\n"), answers("Yes.", "Because."))
    see_through(owner, run)
    assert len(forge.line_comments_on(pull.number)) == 2
    assert fired() == []


@pytest.mark.postgresql
@pytest.mark.parametrize("first", ["webhook", "poll"])
def test_an_event_that_comes_both_ways_counts_once(connected, github, listen, fired, first):
    listen("issues.labeled", "issue_comment", "push")
    fired()
    number = github.open_issue("No greeting")
    github.label(number, "bug")
    github.say(number, "Please")
    [comment] = github.lists[f"issues/{number}/comments"]
    tip = github.commit({"a.txt": "A\n"})
    now = (timezone.now() + timedelta(seconds=2)).isoformat()
    said = hooks.commented("Please", comment_id=comment["id"]) | {"issue": {"number": number}}

    early = fired() if first == "poll" else []
    duplicates = {
        hooks.deliver(kind, payload).json()["duplicate"]
        for kind, payload in [
            ("issues", hooks.labeled("bug", number=number, updated_at=now)),
            ("issue_comment", said),
            ("push", hooks.pushed("refs/heads/trunk", tip)),
        ]
    }

    assert (len(early + fired()), duplicates) == (3, {first == "poll"})


def test_a_label_that_is_added_again_later_fires_again(connected, github, listen, fired, project):
    listen("issues.labeled")
    number = github.open_issue("No greeting")
    hooks.deliver("issues", hooks.labeled("bug", number=number))
    project.firings.update(created_at=timezone.now() - timedelta(hours=1))
    assert len(fired()) == 1
    github.label(number, "bug")
    assert len(fired()) == 1


def test_what_happened_before_or_between_activations_never_fires(
    connected, github, listen, fired, owner, project
):
    listen("issues", "push")
    fired()
    actions.deactivate(owner, project)
    github.open_issue("Meanwhile")
    github.commit({"a.txt": "A\n"})
    actions.activate(owner, project)
    Automation.objects.update(activated_at=timezone.now() + timedelta(seconds=1))
    assert fired() == []


def test_events_during_an_outage_fire_when_it_is_over(
    connected, github, listen, fired, project, monkeypatch
):
    listen("issues")
    fired()
    github.open_issue("Overnight")
    later = timezone.now() + timedelta(hours=9)
    monkeypatch.setattr(timezone, "now", lambda: later)
    github.fail("/issues", refusal(503, "Down"), times=2)
    assert fired() == []
    assert fired() == [("issues.opened", "issues/1")]


def test_a_project_with_no_trigger_on_the_forge_asks_it_nothing(connected, github, owner, project):
    actions.activate(owner, project)
    github.requests.clear()
    look(project)
    assert github.requests == []


@pytest.mark.slow
def test_a_delivery_from_gitea_has_it_looked_at(connected_to_gitea, gitea, listen, project):
    listen("issues.labeled")
    gitea.label(number := gitea.open_issue("No greeting"), "bug")
    repository = {"id": gitea.repository_id, "full_name": gitea.repository}
    payload = {"action": "label_updated", "issue": {"number": number}, "repository": repository}
    body = json.dumps(payload).encode()
    headers = {"X-GitHub-Event": "issues", "X-Gitea-Event": "issues", "X-GitHub-Delivery": "1"}
    headers["X-Hub-Signature-256"] = hooks.signature(body)

    Client().post("/api/webhooks/github", body, "application/json", headers=headers)
    carry_out(polling.POLL)

    assert project.firings.filter(outcome="fired").get().cause == "github.issues.labeled"


def test_the_status_asks_for_a_webhook_only_where_polling_cannot_do(
    connected, listen, api, viewer, project, settings
):
    def events():
        checks = api(viewer).get(f"/api/projects/{project.pk}/automation/status").json()["checks"]
        return next(check["status"] for check in checks if check["id"] == "github_webhook")

    listen("issues.labeled")
    settings.AGENTWEAVER_GITHUB_WEBHOOK_SECRET = ""
    assert events() == "ready"
    listen("discussion")
    assert events() == "missing"


def test_a_push_to_a_pull_request_counts_once_after_a_pause(
    connected, github, listen, fired, project, monkeypatch
):
    number = github.propose({"a.txt": "A\n"})
    listen("pull_request.synchronize")
    fired()
    before, after = github.tip("topic"), github.commit({"a.txt": "B\n"}, "topic")
    payload = hooks.pull("synchronize", number=number, updated_at=timezone.now().isoformat())
    hooks.deliver("pull_request", payload | {"before": before, "after": after})
    later = timezone.now() + timedelta(minutes=6)
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert len(fired()) == 1


def test_a_comment_survives_one_failed_permission_check(connected, github, listen, fired, project):
    listen("issue_comment")
    fired()
    github.say(github.open_issue("Broken"), "/go")["author_association"] = "CONTRIBUTOR"
    github.fail("/permission", refusal(502, "Bad gateway"))
    assert len(fired() + fired()) == 1


@pytest.mark.slow
def test_releases_switched_off_do_not_stop_other_events(
    connected_to_gitea, gitea, listen, fired, project
):
    gitea.call("PATCH", "", has_releases=False)
    listen("issues.opened", "release")
    gitea.open_issue("Broken")
    assert fired() == [("issues.opened", "issues/1")]


def test_one_unreadable_item_does_not_stop_the_rest(connected, github, listen, fired, project):
    listen("issues.opened")
    github.open_issue("Odd"), github.open_issue("Plain")
    github.fail("/issues/1/events", refusal(500, "Server error"), times=99)
    assert ("issues.opened", "issues/2") in fired() + fired()


def test_an_odd_branch_name_does_not_stop_polling(forge, listen, fired):
    listen("issues.opened", "push")
    fired()
    forge.bare.git("branch", "fix\u2028typo", forge.default_branch)
    forge.open_issue("Broken")
    assert ("issues.opened", "issues/1") in fired()


def test_what_happened_while_disconnected_does_not_fire(
    connected, github, listen, fired, owner, project, monkeypatch
):
    listen("issues.opened")
    fired()
    disconnect(owner, project)
    github.open_issue("Meanwhile")
    later = timezone.now() + timedelta(days=30)
    monkeypatch.setattr(timezone, "now", lambda: later)
    connect(owner, project, repository=github.repository, token=github.token)
    assert fired() == []


def test_a_new_token_ends_the_old_ones_pause(connected, github, listen, fired, owner, project):
    listen("issues.opened")
    github.remaining = 10
    fired()
    github.remaining = 5000
    connect(owner, project, repository=github.repository, token=github.issue_token())
    github.open_issue("Broken")
    assert len(fired()) == 1


@pytest.mark.slow
def test_a_renamed_repository_is_followed(connected_to_gitea, gitea, listen, fired, project):
    listen("issues.opened", "push")
    fired()
    gitea.open_issue("Broken")
    gitea.call("PATCH", "", name=gitea.repository.partition("/")[2] + "-new")
    assert fired() == [("issues.opened", "issues/1")]


def test_events_since_activation_fire_when_the_first_look_is_late(
    connected, github, listen, fired, monkeypatch
):
    listen("issues.opened")
    github.open_issue("Broken")
    later = timezone.now() + timedelta(minutes=6)
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert len(fired()) == 1
