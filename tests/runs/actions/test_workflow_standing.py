"""A workflow can be inactive, start from its own branch, and use a token of its own."""

import pytest
from django.core import serializers
from django.urls import reverse

from projects.refusals import Refusal
from projects.repository.forge.actions import connect
from projects.repository.forge.models import NamedToken
from projects.repository.forge.tokens import delete_token, save_token
from runs.actions import cancel_run, retry_run, start_orchestration
from runs.intake.board.actions import capture_task, run_now
from runs.intake.board.pickup import pick_up
from runs.models import JournalEntry, Run
from tests.support.model_server import call
from tests.support.runs import review, work, write
from workflows.language import dump, load
from workflows.library.actions import set_active
from workflows.library.entries import find_workflow

FILE = ".agentweaver/workflows/own.yaml"
TEXT = """\
id: own  # Ours
name: Own
start: agent
{}nodes:
  - {{id: agent, type: prompt}}
  - {{id: done, type: terminal}}
edges:
  - {{from: agent, to: done}}
"""


@pytest.fixture
def own(checkout):
    return lambda *lines: checkout.write({FILE: TEXT.format("".join(f"{x}\n" for x in lines))})


def test_the_fields_survive_a_dump():
    fields = "active: no\ntemplate: yes\nfrom_template: do\nbase_branch: v/2\ncredential: bot\n"
    workflow = load(TEXT.format(fields)).workflow
    assert (workflow.active, workflow.base_branch) == (False, "v/2")
    assert load(dump(workflow)).workflow == workflow


@pytest.mark.parametrize(
    "line", ["base_branch: a..b", "base_branch: --force", f"credential: ghp_{'a1' * 18}"]
)
def test_a_value_that_cannot_be_meant_is_an_error(line):
    [error] = load(TEXT.format(f"{line}\n")).errors
    assert error.line == 4
    assert "a1a1" not in str(error)


def test_an_inactive_workflow_starts_by_no_way_in(own, start, owner, project, checkout):
    own()
    earlier = start("own")
    cancel_run(owner, earlier)
    work(earlier)
    queued, _ = capture_task(
        owner, project, "T", workflow=find_workflow(project, "own"), ready=True
    )

    set_active(owner, project, "own", active=False)

    for way_in in (
        lambda: start("own"),
        lambda: start_orchestration(owner, project, "Goal", "own"),
        lambda: run_now(owner, project, "own"),
        lambda: retry_run(owner, earlier),
    ):
        with pytest.raises(Refusal, match="Own is inactive"):
            way_in()
    pick_up()
    queued.refresh_from_db()
    assert (queued.problem_code, Run.objects.count()) == ("workflow_inactive", 1)
    set_active(owner, project, "own", active=True)
    assert checkout.read(FILE) == TEXT.format("")
    assert start("own").workflow_id == "own"


@pytest.mark.parametrize(
    ("line", "is_offered"),
    [
        ("base_branch: trunk", True),
        ("active: false", False),
        ("template: true", False),
        ("base_branch: release", False),
        ("credential: bot", False),
        ("skills: [absent]", False),
    ],
)
def test_matching_offers_only_what_can_run(own, coordinate, model, line, is_offered):
    own(line, "description: Marker of ours")

    work(coordinate())

    asked = next(request for request in model.requests if "submit_plan" in request.tools)
    assert ("Marker of ours" in asked.text) is is_offered


def test_a_run_starts_from_its_base_branch_and_lands_there(own, start, model, checkout, owner):
    checkout.git("branch", "release")
    trunk = checkout.commit({"new.txt": "Only on trunk\n"})
    own("base_branch: release")
    model.script(write("fix.txt", "Fixed\n"))

    run = review(owner, work(start("own")))

    assert (run.status, checkout.git("rev-parse", "trunk")) == ("merged", trunk)
    assert checkout.git("ls-tree", "--name-only", "release").split() == ["README.md", "fix.txt"]


@pytest.mark.parametrize(
    ("line", "code"),
    [("base_branch: absent", "base_branch_not_found"), ("credential: x", "credential_not_found")],
)
def test_what_is_missing_is_refused_at_the_start(own, start, line, code):
    own(line)
    with pytest.raises(Refusal) as refused:
        start("own")
    assert (refused.value.code, Run.objects.count()) == (code, 0)


def test_a_named_token_does_all_of_a_delivery_and_is_kept_nowhere(
    own, connected, github, start, model, owner, project, caplog
):
    token = github.issue_token()
    save_token(owner, project, name="Bot", token=token)
    github.bare.git("branch", "release", "trunk")
    own("credential: bot", "base_branch: release")
    model.script(call("run_command", command="env; git config -l"), write("a.txt", "A"))
    github.requests.clear()

    run = review(owner, work(start("own")))

    assert run.status_reason == "pull_request_opened"
    assert github.pulls[0]["base"]["ref"] == "release"
    assert {request.credential for request in github.requests} == {token}
    kept = [run, *run.events.all(), *JournalEntry.objects.all(), *NamedToken.objects.all()]
    assert token not in serializers.serialize("json", kept) + model.requests[-1].text + caplog.text


def test_a_deleted_token_is_not_replaced_by_the_connection(
    own, connected, github, start, model, owner, project
):
    stored = save_token(owner, project, name="bot", token=github.issue_token())
    own("credential: bot")
    model.script(write("a.txt", "A"))
    run = work(start("own"))
    delete_token(owner, stored)

    assert (review(owner, run).status_reason, github.pulls) == ("pull_request_failed", [])


def test_a_token_serves_only_the_repository_that_it_was_stored_for(
    own, connected, github, start, owner, project
):
    save_token(owner, project, name="bot", token=github.issue_token())
    github.repository_id += 1
    connect(owner, project, repository=github.repository, token=github.token)
    own("credential: bot")

    with pytest.raises(Refusal, match="stored for another repository"):
        start("own")


def test_only_an_owner_manages_tokens_and_nobody_reads_one(
    connected, github, api, client, project, owner, contributor, viewer, outsider
):
    url, token = f"/api/projects/{project.pk}/credentials", github.issue_token()
    for user, status in [(outsider, 404), (viewer, 403), (contributor, 403), (owner, 200)]:
        assert api(user).put(f"{url}/bot", {"token": token}).status_code == status
    weak = {"token": github.issue_token(contents="read")}
    assert api(owner).put(f"{url}/weak", weak).json()["error"] == "github_permissions_missing"

    [listed] = api(viewer).get(url).json()
    client.force_login(owner)
    page = client.get(reverse("forge:settings", args=[project.pk])).text

    assert (listed["name"], set(listed)) == ("bot", {"name", "login", "updated_at"})
    assert "Acts as maintainer" in page
    assert token not in page
    for user, status in [(outsider, 404), (contributor, 403), (owner, 204)]:
        assert api(user).delete(f"{url}/bot").status_code == status
