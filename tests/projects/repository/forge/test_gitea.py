"""What is peculiar to Gitea: its addresses, scopes and teams."""

import secrets
from http.server import BaseHTTPRequestHandler

import pytest

from projects.base import outbound
from projects.models import Project
from projects.refusals import Refusal
from projects.repository.forge import actions
from projects.repository.forge.connecting import establish, forge_of
from projects.repository.forge.errors import ForgeError
from projects.repository.forge.interface import Place
from projects.repository.forge.models import Connection, connection_of
from projects.repository.forge.names import gitea_address
from projects.repository.forge.signing import signed
from tests.support.gitea_server import SCOPES, Gitea
from tests.support.github_server import Answer
from tests.support.http_server import LoopbackServer
from tests.support.repositories import Checkout

slow = pytest.mark.slow
REPOSITORY = {
    "id": 1,
    "full_name": "acme/notes",
    "default_branch": "trunk",
    "permissions": {"push": True},
    "has_pull_requests": True,
    "empty": False,
}


def reach(user, gitea, token=""):
    return forge_of(establish(user, "gitea", gitea.address, token or gitea.token))


def test_an_address_is_read_as_people_paste_it():
    for text, server in [
        ("https://git.example.com/acme/app.js", "https://git.example.com"),
        (" https://Git.Example.com/acme/app.js.git\r\n", "https://git.example.com"),
        ("HTTPS://git.example.com:3000/acme/app.js/", "https://git.example.com:3000"),
        ("https://example.com/tools/git/acme/app.js.git/", "https://example.com/tools/git"),
    ]:
        assert gitea_address(text) == (f"{server}/api/v1", "acme/app.js")
    for text in [
        *("", "acme/app", "git@example.com:acme/app.git", "ssh://example.com/acme/app"),
        *("https://example.com/acme", "https://example.com/acme/..", "https://example.com/../a/b"),
        *("https://token@example.com/a/b", "https://example.com/a/b?c", "https://[/a/b"),
    ]:
        with pytest.raises(Refusal, match="web address"):
            gitea_address(text)


@slow
def test_a_project_is_made_from_a_private_repository(api, site_admin, gitea):
    gitea.call("PATCH", "", private=True)
    body = {"origin": "gitea", "source_repository": f" {gitea.address}.git ", "token": gitea.token}
    client = api(site_admin)
    created = client.post("/api/projects", body)
    project = Project.objects.get(pk=created.json()["project_id"])
    shown = client.get(f"/api/projects/{project.pk}/github")

    assert (f"acme/{project.name}", project.default_branch) == (gitea.repository, "trunk")
    found = [shown.json()[name] for name in ("forge", "html_url", "login", "delivery")]
    assert found == ["gitea", gitea.page, gitea.login, "pull_request"]
    clone = Checkout(project.path)
    assert gitea.token not in created.text + shown.text + clone.read(".git/config")
    newer = gitea.commit({"new.txt": "New\n"})
    assert client.post(f"/api/projects/{project.pk}/github/update-clone").status_code == 204
    assert clone.head == newer


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "localhost.", "git.example.com"])
def test_only_a_site_admin_gives_a_private_address(api, owner, project, github, monkeypatch, host):
    monkeypatch.setattr(outbound, "resolve", lambda name: ["127.0.0.1"])
    address = f"https://{host}:{github.url.rpartition(':')[2]}/acme/notes"
    client, credential = api(owner), {"token": github.token}
    creating = {"origin": "gitea", "source_repository": address, **credential}
    connecting = {"forge": "gitea", "repository": address, **credential}
    for refused in (
        client.post("/api/projects", creating),
        client.put(f"/api/projects/{project.pk}/github", connecting),
    ):
        assert (refused.status_code, refused.json()["error"]) == (400, "private_address")
    with pytest.raises(Refusal, match=r"private or local|Use an https"):
        establish(owner, "gitea", address.replace("https", "http"), github.token)
    assert (github.requests, connection_of(project)) == ([], None)


@slow
def test_an_owner_renews_the_token_but_gives_no_other_private_address(
    connected_to_gitea, gitea, github, project, owner
):
    token = gitea.server.issue_token("reviewer")
    renewed = actions.connect(owner, project, repository=gitea.address, token=token)
    assert (renewed.login, renewed.delivery) == ("reviewer", "pull_request")
    with pytest.raises(Refusal, match="private or local"):
        actions.connect(owner, project, repository=github.page, token=token)
    assert github.requests == []


@slow
def test_connecting_says_what_is_missing(gitea, site_admin):
    def token(without="", instead=(), login=gitea.login):
        return gitea.server.issue_token(login, [*(s for s in SCOPES if s != without), *instead])

    for weak, reason in [
        (token("read:user"), "read:user"),
        (token("write:repository"), "read:repository"),
        (token("write:repository", ["read:repository"]), "the scope write:repository.$"),
        (token("write:issue"), ": the scope write:issue.$"),
        (token("write:issue", ["read:issue"]), ": the scope write:issue.$"),
        (token(login="stranger"), "stranger lacks permissions .*: write access"),
        ("0" * 40, "does not accept the credential"),
    ]:
        with pytest.raises(Refusal, match=reason):
            reach(site_admin, gitea, weak)
    for address, reason in [
        (f"{gitea.address}-other", "does not exist, or maintainer cannot see it"),
        (f"{gitea.address}/src/branch/trunk", "did not answer as Gitea's API does"),
    ]:
        with pytest.raises(Refusal, match=reason):
            establish(site_admin, "gitea", address, gitea.token)
    with pytest.raises(Refusal, match="Give an access token"):
        establish(site_admin, "gitea", gitea.address, "")

    gitea.call("PATCH", "", has_issues=False)
    reach(site_admin, gitea)
    gitea.call("PATCH", "", has_issues=True, has_pull_requests=False)
    with pytest.raises(Refusal, match=r": pull requests, which the repository must have"):
        reach(site_admin, gitea)
    gitea.call("PATCH", "", archived=True)
    with pytest.raises(Refusal, match="is archived"):
        reach(site_admin, gitea)


@slow
def test_an_empty_repository_can_be_connected(gitea_server, site_admin):
    made = gitea_server.call("POST", "/user/repos", name=f"empty-{secrets.token_hex(4)}")
    token = gitea_server.issue_token("acme")
    assert establish(site_admin, "gitea", made["html_url"], token).repository_id == made["id"]


@slow
def test_verifying_follows_a_rename(connected_to_gitea, gitea, project, owner):
    gitea.call("PATCH", "", name=f"{gitea.repository.partition('/')[2]}-2")
    connection = actions.verify_connection(owner, project)
    assert (connection.problem, connection.clone_url) == ("", f"{gitea.page}-2.git")


@slow
def test_a_server_under_a_path_is_reached_there_whatever_it_calls_itself(gitea, site_admin):
    class Proxy(BaseHTTPRequestHandler):
        def forward(self):
            assert self.path.startswith("/tools/git/")
            content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            path, headers = self.path.removeprefix("/tools/git"), dict(self.headers)
            answer = gitea.server.http.request(self.command, path, headers=headers, content=content)
            self.send_response(answer.status_code)
            self.end_headers()
            self.wfile.write(answer.content)

        do_GET = do_POST = forward  # noqa: N815

    number = gitea.propose({"a": "a\n"})
    with LoopbackServer(Proxy) as proxy:
        page = f"{proxy.url}/tools/git/{gitea.repository}"
        connection = establish(site_admin, "gitea", page, gitea.token)
        assert connection.clone_url == f"{page}.git"
        assert forge_of(connection).pull(number).url == f"{page}/pulls/1"


@pytest.mark.parametrize(
    ("path", "body"),
    [
        *(("user", odd) for odd in (b"<html>", b"", None, [], 5, {}, {"login": ["a"]})),
        ("user", {"login": "a\0"}),
        ("user", b"[" * 100_000),
        *(("notes", odd) for odd in ([], "text", {}, {"id": 1})),
        *(("notes", REPOSITORY | {"id": odd}) for odd in ("1", None, 2**70)),
        *(("notes", REPOSITORY | {"default_branch": odd}) for odd in (None, {}, "x" * 300)),
        ("notes", REPOSITORY | {"full_name": 5}),
        ("notes", REPOSITORY | {"permissions": []}),
        *(("pulls", odd) for odd in (5, {"a": 1})),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_server_that_is_not_gitea_is_refused(api, site_admin, project, github, path, body):
    github.fail(f"/{path}$", Answer(200, body))
    for usual, answer in {"user": {"login": "a"}, "notes": REPOSITORY, "refs": b""}.items():
        github.fail(f"/{usual}$", Answer(200, answer))
    sent = {"forge": "gitea", "repository": github.page, "token": github.token}
    refused = api(site_admin).put(f"/api/projects/{project.pk}/github", sent)
    assert (refused.status_code, refused.json()["error"]) == (400, "github_not_an_api")
    assert not Connection.objects.exists()


@slow
def test_in_an_organisation_a_reading_team_is_never_taken_to_write(
    gitea_server, checkout, tmp_path, site_admin
):
    organisation = f"team-{secrets.token_hex(4)}"
    gitea_server.call("POST", "/orgs", username=organisation)
    gitea = Gitea(gitea_server, tmp_path, checkout, organisation)

    def add_team(member, code, others):
        units = {"repo.code": code, "repo.pulls": others, "repo.issues": others}
        fields = {"name": f"{member}s", "permission": "read", "units_map": units}
        team = gitea_server.call("POST", f"/orgs/{organisation}/teams", **fields)["id"]
        gitea_server.call("PUT", f"/teams/{team}/members/{gitea_server.user(member)}")
        gitea_server.call("PUT", f"/teams/{team}/repos/{gitea.repository}")
        return team

    def writers(*logins, token=""):
        ours = reach(site_admin, gitea, token)
        return [login for login in logins if ours.may_write(login)]

    everyone = ["acme", "reviewer", "writer", "coder", "stranger", "unknown"]
    writing = [add_team("writer", "write", "write"), add_team("coder", "write", "read")]
    for permission in ("admin", "write"):
        gitea.grant(gitea.login, permission)
        assert writers(*everyone) == everyone[:4]

    add_team("reader", "read", "read")
    add_team("triager", "read", "write")
    for permission, known, unknowable in [
        ("write", [], ["reviewer", "writer", "reader", "triager"]),
        ("admin", ["acme", "reviewer"], ["writer", "reader", "triager"]),
    ]:
        gitea.grant(gitea.login, permission)
        assert writers(*known, "stranger", "unknown") == known
        for login in unknowable:
            with pytest.raises(ForgeError, match="Make maintainer an administrator"):
                writers(login)

    for team in writing:
        gitea_server.call("PUT", f"/teams/{team}/members/{gitea.login}")
    token = gitea_server.issue_token(gitea.login, [*SCOPES, "read:organization"])
    assert writers(*everyone, "reader", "triager", token=token) == everyone[:4]


@slow
def test_what_is_left_of_our_own_broken_off_review_is_not_posted_twice(gitea, site_admin):
    number, text = gitea.propose({"a": "a\n"}), signed("Why?", "key")
    gitea.review(number, "pending", signed("A", "key"), [("a", 1, text)], by=gitea.login)
    reach(site_admin, gitea).post_review(number, gitea.tip("topic"), "A", [(Place("a", 1), text)])
    assert gitea.line_comments_on(number) == [(gitea.login, "a", 1, text)]


@slow
def test_a_private_repositorys_log_is_found_only_with_its_owners_token(gitea, site_admin):
    gitea.call("PATCH", "", private=True)
    gitea.grant(gitea.login, "admin")
    gitea.add_job("tests")
    commit = gitea.commit({"a": "a\n"}, "topic")
    gitea.fail_job(commit, "tests", "Failed.")
    ours = reach(site_admin, gitea)
    owners = reach(site_admin, gitea, gitea.server.issue_token("acme"))
    [check] = ours.checks(commit)
    assert (check.state, ours.log_of(check)) == ("failed", "")
    assert owners.log_of(check).endswith(" Failed.\n")


@slow
def test_a_title_that_gains_or_loses_its_mark_is_a_change_of_draft(gitea, site_admin):
    ours, number = reach(site_admin, gitea), gitea.propose({"a": "a\n"})
    for title in ("[WIP] Topic", "wip: Topic", "Topic"):
        gitea.call("PATCH", f"/pulls/{number}", title=title)
    done = [each.action for each in ours.activity(number, ours.item(number).created_at)]
    assert done == ["converted_to_draft", "edited", "ready_for_review"]
