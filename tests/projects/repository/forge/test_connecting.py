from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.urls import reverse
from django.utils import timezone

from projects.base.secrets import masking, stored
from projects.models import Project
from projects.refusals import Refusal
from projects.repository.forge import actions
from projects.repository.forge.client import Client
from projects.repository.forge.credentials import PERMISSIONS, client_for
from projects.repository.forge.errors import RateLimited, Unavailable
from projects.repository.forge.models import Connection, Server, connection_of, projects_for
from projects.repository.forge.names import full_name
from tests.support.github_server import Answer, app_key_pem, refusal
from tests.support.repositories import Checkout


def test_a_repository_is_named_in_any_usual_way():
    for text in [
        " acme/app.js\r\n",
        "GitHub.com/acme/app.js/",
        "https://token@git.example.com/acme/app.js.git",
        "git@github.com:acme/app.js.git",
    ]:
        assert full_name(text) == "acme/app.js"
    for text in ["", "acme", "acme/..", "acme/...git", "../user", "a/b/c", "a/b?x=1", "a/b c"]:
        with pytest.raises(Refusal, match="owner/name"):
            full_name(text)


def test_a_token_is_stored_encrypted_and_masked(connected, github, project, monkeypatch):
    assert (connected.login, connected.repository_id) == (github.login, github.repository_id)
    assert github.token not in str(Connection.objects.values().get())
    assert list(projects_for("ACME/Notes")) == [project]
    assert github.token in masking.configured_secrets()
    monkeypatch.setattr(masking, "_in_use", [])
    assert github.token in stored.known_secrets()


def test_connecting_says_what_is_missing(github, project, owner):
    weak = github.issue_token(contents="read", issues=None)
    for repository, token, reason in [
        ("acme/notes", weak, r"lacks permissions on acme/notes: Contents \(write\), Issues"),
        ("acme/other", github.token, "does not exist, or maintainer cannot see it"),
        ("acme/notes", "expired-token", "does not accept the credential"),
        ("acme/notes", "two words\n!", "not a GitHub token"),
        ("acme/notes", "", "the site has no GitHub App"),
    ]:
        with pytest.raises(Refusal, match=reason):
            actions.connect(owner, project, repository=repository, token=token)
    assert connection_of(project) is None


def test_only_a_site_admin_reaches_a_repository_through_the_app(
    github, github_app, project, owner, site_admin, api
):
    github.requests.clear()
    with pytest.raises(PermissionDenied):
        actions.connect(owner, project, repository=github.repository)
    body = {"origin": "github", "source_repository": github.repository}
    assert api(owner).post("/api/projects", body).status_code == 403
    assert github.requests == []

    connection = actions.connect(site_admin, project, repository=github.repository)
    assert (connection.installation_id, connection.login) == (github.installation_id, github.bot)


def test_an_installation_token_is_for_one_repository_and_renewed_in_time(
    github, github_app, project, site_admin
):
    first = client_for(actions.connect(site_admin, project, repository=github.repository)).token
    assert client_for(connection_of(project)).token == first
    Connection.objects.update(token_expires_at=timezone.now() + timedelta(minutes=1))
    assert client_for(connection_of(project)).token != first
    asked = PERMISSIONS | {"actions": "read", "checks": "read", "statuses": "read"}
    assert [request.json for request in github.received("access_tokens")] == [
        {"permissions": asked, "repositories": ["notes"]},
        {"permissions": asked, "repository_ids": [github.repository_id]},
    ]


def test_an_installation_that_may_not_read_ci_still_gets_its_token(
    github, github_app, project, site_admin
):
    github.installed = dict(PERMISSIONS)
    actions.connect(site_admin, project, repository=github.repository)
    assert [r.json["permissions"] for r in github.received("access_tokens")] == [PERMISSIONS]


def test_an_app_that_is_not_installed_or_too_weak_is_named(github, github_app, project, site_admin):
    for installed, reason in [
        ({}, "weaver is not installed on acme/notes"),
        ({"contents": "write", "pull_requests": "read"}, r"Pull requests \(write\), Issues"),
    ]:
        github.installed = installed
        with pytest.raises(Refusal, match=reason):
            actions.connect(site_admin, project, repository=github.repository)


def test_no_stored_credential_goes_to_a_changed_address(github, github_app, connected, site_admin):
    elsewhere = f"{github.url}/elsewhere"
    github.requests.clear()
    with pytest.raises(Refusal, match="Enter the private key"):
        actions.save_server(site_admin, api_base=elsewhere, app_id=github.app_id)
    actions.save_server(site_admin, api_base=elsewhere)
    assert "Connect it again" in actions.verify_connection(site_admin, connected.project).problem
    assert (github.requests, list(projects_for(github.repository))) == ([], [])


def test_verifying_follows_a_rename_but_not_a_replacement(connected, github, project, owner):
    github.former_names, github.repository = [github.repository], "acme/journal"
    assert actions.verify_connection(owner, project).repository == "acme/journal"
    github.repository_id += 1
    assert "is now another repository" in actions.verify_connection(owner, project).problem


def test_each_kind_of_refusal_is_told_apart(github):
    client = Client(github.api_base, github.token)
    needs = {"X-Accepted-GitHub-Permissions": "issues=read"}
    for answer, kind, reason in [
        (refusal(429, "Slow down", **{"Retry-After": 300}), RateLimited, "about 5 min"),
        (refusal(403, "You have exceeded a secondary rate limit"), RateLimited, "about 1 min"),
        (Answer(503, b"<html>"), Unavailable, "503: Service Unavailable"),
        (refusal(403, "Not accessible", **needs), Refusal, "needs the permission issues=read"),
        (Answer(200, b"<html>"), Refusal, "Check the API address"),
        (refusal(301, "Moved", Location=f"{github.url}/outside"), Refusal, "answered 301"),
    ]:
        github.fail("/user", answer)
        with pytest.raises(kind, match=reason):
            client.get("/user")
    assert github.received("/outside") == []


def test_a_project_made_from_a_repository_delivers_by_pull_request(api, owner, github):
    body = {"origin": "github", "source_repository": github.repository, "token": github.token}
    client = api(owner)
    created = client.post("/api/projects", body)
    project = Project.objects.get(pk=created.json()["project_id"])
    shown = client.get(f"/api/projects/{project.pk}/github")

    assert (project.name, project.default_branch) == ("notes", "trunk")
    assert shown.json()["delivery"] == "pull_request"
    clone = Checkout(project.path)
    assert github.token not in created.text + shown.text
    assert "extraheader" not in clone.read(".git/config").lower()

    newer = github.commit({"new.txt": "New\n"})
    assert client.post(f"/api/projects/{project.pk}/github/update-clone").status_code == 204
    assert clone.head == newer


def test_only_a_project_that_merges_can_push_and_it_uses_its_credential(api, client, owner, github):
    body = {"origin": "github", "source_repository": github.repository, "token": github.token}
    script = api(owner)
    project = Project.objects.get(pk=script.post("/api/projects", body).json()["project_id"])
    client.force_login(owner)
    page, push = reverse("projects:settings", args=[project.pk]), f"/api/projects/{project.pk}/push"
    clone, identity = Checkout(project.path), ["-c", "user.name=A", "-c", "user.email=a@a.test"]
    clone.git(*identity, "commit", "--quiet", "--allow-empty", "--message", "Landed")

    assert "Changes go to acme/notes as pull requests" in client.get(page).text
    assert script.post(push).json()["error"] == "delivers_by_pull_request"

    actions.set_delivery(owner, project, delivery="merge")
    assert "Changes land in this clone" in client.get(page).text
    script.post(push)
    assert github.tip("trunk") == clone.head


def test_the_new_project_form_takes_a_repository_and_never_repeats_its_token(client, owner, github):
    client.force_login(owner)
    form = {"origin": "github", "repository": "acme/other", "token": github.token}
    refused = client.post(reverse("projects:new"), form).text
    assert "cannot see it" in refused
    assert github.token not in refused
    client.post(reverse("projects:new"), form | {"repository": github.repository})
    assert Project.objects.get().connection.login == github.login


@pytest.mark.postgresql
def test_an_owner_connects_switches_and_disconnects_on_the_page(client, project, owner, github):
    client.force_login(owner)
    page = reverse("forge:settings", args=[project.pk])
    shown = client.post(page, {"repository": github.repository, "token": github.token}, follow=True)
    assert "Connected to acme/notes as maintainer" in shown.text
    assert github.token not in shown.text
    assert connection_of(project).delivery == "merge"
    client.post(f"{page}delivery/", {"delivery": "pull_request"})
    assert connection_of(project).delivery == "pull_request"
    assert "git pull" in client.post(f"{page}update-clone/", follow=True).text

    github.tokens.clear()
    assert "Not working" in client.post(f"{page}verify/", follow=True).text
    client.post(f"{page}disconnect/")
    assert connection_of(project) is None


def test_the_site_page_takes_a_key_as_people_paste_it_and_never_shows_it(
    client, api, site_admin, github
):
    client.force_login(site_admin)
    page, pem = reverse("forge:site"), app_key_pem()
    form = {"api_base": github.api_base, "app_id": "999", "private_key": pem}
    refused = client.post(page, form).text
    assert "does not accept the credential" in refused
    assert "whole .pem file" in client.post(page, form | {"private_key": pem[:200]}).text
    assert not Server.current().has_app

    for pasted in ("\ufeff" + pem.replace("\n", "\r\n"), pem.replace("\n", "\\n"), ""):
        saved = client.post(page, form | {"app_id": github.app_id, "private_key": pasted})
        assert (saved.status_code, Server.current().app_slug) == (302, "weaver")
    assert (
        pem[40:80] not in refused + client.get(page).text + api(site_admin).get("/api/github").text
    )


def test_members_may_look_and_only_owners_may_change(
    api, client, connected, project, owner, contributor, viewer, outsider
):
    rest, page = f"/api/projects/{project.pk}/github", f"/projects/{project.pk}/settings/github/"
    for user, looking, changing in [
        (contributor, 200, 403),
        (viewer, 200, 403),
        (outsider, 404, 404),
    ]:
        script = api(user)
        client.force_login(user)
        assert script.get(rest).status_code == client.get(page).status_code == looking
        answers = [
            *(script.put(rest), script.patch(rest), script.delete(rest)),
            *(script.post(f"{rest}/{action}") for action in ("verify", "update-clone")),
            *(
                client.post(page + to, {"a": 1})
                for to in ("", "delivery/", "verify/", "disconnect/")
            ),
        ]
        assert {answer.status_code for answer in answers} == {changing}
    client.force_login(owner)
    script = api(owner)
    site = [client.get("/github/"), script.get("/api/github"), script.put("/api/github", {})]
    assert {answer.status_code for answer in site} == {403}
    assert script.patch(rest, {"push_unreviewed": True}).json()["push_unreviewed"] is True
