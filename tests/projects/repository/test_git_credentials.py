"""The server's own git credentials are for site admins. Everyone else brings their own."""

import socketserver
import ssl
import subprocess
import threading
from base64 import b64encode
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.urls import reverse

from projects import actions
from projects.models import Project, Role
from projects.refusals import Refusal
from projects.repository import origins
from projects.repository.git import Repository
from runs.workspace.worktree import Worktree
from tests.support.filters import require
from tests.support.repositories import Checkout

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 5\n"


@pytest.fixture
def account(tmp_path, monkeypatch):
    """The home folder of the user who runs the server."""
    (folder := tmp_path / "account").mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in ("GIT_CONFIG_GLOBAL", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    return Checkout(folder)


@pytest.fixture
def url(github, account):
    return f"{github.url}/{github.repository}.git"


@pytest.fixture
def servers_helper(github, account):
    helper = f"!f() {{ echo username=server; echo password={github.token}; }}; f"
    account.git("config", "--global", "credential.helper", helper)


@pytest.fixture
def serve(request):
    def start(server: socketserver.BaseServer):
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        request.addfinalizer(server.server_close)
        request.addfinalizer(server.shutdown)
        return f"127.0.0.1:{server.server_address[1]}"

    return start


@pytest.fixture
def public(checkout, tmp_path):
    """A server, not yet started, that gives the checkout's commits to anyone."""

    def make():
        checkout.git("clone", "--quiet", "--bare", ".", str(tmp_path / "www/notes.git"))
        Checkout(tmp_path / "www/notes.git").git("update-server-info")
        handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "www")
        return ThreadingHTTPServer(("127.0.0.1", 0), handler)

    return make


def clone(user, source, **more):
    return actions.create_project(user, name="", origin="cloned", source_repository=source, **more)


def land_something(project):
    landed = Checkout(project.path)
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
    landed.git(*identity, "commit", "--quiet", "--allow-empty", "--message", "Landed")
    return landed.head


def sent(github):
    return {request.credential for request in github.requests}


@pytest.mark.parametrize(
    "way", ["helper", "netrc", "header", "rewrite", "system", "variables", "template"]
)
def test_only_a_site_admin_clones_with_what_the_server_holds(
    way, request, github, url, account, owner, site_admin, monkeypatch
):
    header = f"Authorization: Basic {b64encode(f'server:{github.token}'.encode()).decode()}"
    configure = partial(account.git, "config", "--global")
    account.write({"template/config": f"[http]\nextraHeader = {header}\n"})
    match way:
        case "helper":
            request.getfixturevalue("servers_helper")
        case "netrc":
            account.write({".netrc": f"machine 127.0.0.1 login server password {github.token}\n"})
        case "header":
            configure(f"http.{url}.extraHeader", header)
        case "rewrite":
            configure(f"url.{url.replace('://', f'://server:{github.token}@')}.insteadOf", url)
        case "system":
            monkeypatch.setenv("GIT_CONFIG_SYSTEM", str(account.path / "template/config"))
        case "variables":
            monkeypatch.setenv("GIT_CONFIG_PARAMETERS", f"'http.extraHeader'='{header}'")
        case "template":
            monkeypatch.setenv("GIT_TEMPLATE_DIR", str(account.path / "template"))

    with pytest.raises(Refusal, match="Only a site admin"):
        clone(owner, url)

    assert sent(github) == {""}
    assert clone(site_admin, url).default_branch == "trunk"


def test_only_a_site_admin_clones_over_ssh(owner, site_admin, checkout, account, monkeypatch):
    account.write({"ssh": 'touch "$0.ran"; exec sh -c "$2"'})
    monkeypatch.setenv("GIT_SSH_COMMAND", f"sh {account.path}/ssh")
    monkeypatch.setenv("GIT_SSH_VARIANT", "simple")

    for source in (f"git@127.0.0.1:{checkout.path}", f"SSH://127.0.0.1{checkout.path}"):
        with pytest.raises(Refusal, match="Only a site admin"):
            clone(owner, source)

    assert not (account.path / "ssh.ran").exists()
    assert clone(site_admin, source).default_branch == "trunk"


def test_the_servers_trust_serves_everyone_and_its_certificate_does_not(
    owner, site_admin, account, public, serve, monkeypatch
):
    pem = str(account.path / "own.pem")
    new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
    names = ["subjectAltName=IP:127.0.0.1", "-keyout", pem, "-out", pem]
    subprocess.run(["openssl", *new.split(), *names], check=True, capture_output=True)
    tls, server = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=pem), public()
    tls.load_cert_chain(pem)
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    source = f"https://{serve(server)}/notes.git"
    account.git("config", "--global", "http.sslCAInfo", pem)
    monkeypatch.delenv("GIT_SSL_CAINFO", raising=False)
    monkeypatch.setenv("GIT_SSL_CERT", pem)
    monkeypatch.setenv("GIT_SSL_KEY", pem)

    assert clone(owner, source).default_branch == "trunk"
    tls.verify_mode = ssl.CERT_REQUIRED
    with pytest.raises(Refusal, match="Could not clone"):
        clone(owner, source)
    assert clone(site_admin, source).default_branch == "trunk"


@pytest.mark.usefixtures("servers_helper")
def test_an_owner_clones_and_pushes_with_a_token_that_is_kept_nowhere(
    api, client, owner, github, url
):
    own, script = github.issue_token(), api(owner)
    script.post("/api/projects", {"origin": "cloned", "source_repository": url, "token": own})
    project = Project.objects.get()
    push, landed = f"/api/projects/{project.pk}/push", land_something(project)

    assert "Only a site admin" in script.post(push).json()["message"]
    assert script.post(push, {"token": "a\nb"}).json()["error"] == "invalid_token"
    assert script.post(push, {"token": f"someone:{own}"}).status_code == 204
    assert github.tip("trunk") == landed

    client.force_login(owner)
    landed = land_something(project)
    assert 'name="token"' in client.get(reverse("projects:settings", args=[project.pk])).text
    client.post(reverse("projects:push", args=[project.pk]), {"token": own})
    assert (github.tip("trunk"), sent(github)) == (landed, {"", own})
    files = [path for path in project.path.rglob("*") if path.is_file()]
    assert not [path for path in files if own.encode() in path.read_bytes()]


@pytest.mark.usefixtures("servers_helper")
def test_a_site_admins_clone_lends_its_other_owners_nothing(owner, site_admin, github, url):
    project = clone(site_admin, url)
    project.memberships.create(user=owner, role=Role.OWNER)
    landed = land_something(project)

    with pytest.raises(Refusal, match="Only a site admin"):
        actions.push(owner, project)
    assert github.tip("trunk") != landed
    actions.push(site_admin, project)
    assert github.tip("trunk") == landed


@pytest.mark.parametrize("origin", ["git@example.com:a/b.git", "ssh://git@example.com:22/a/b.git"])
def test_a_token_reaches_an_ssh_origin_over_https(origin):
    assert origins.https_url(origin) == "https://example.com/a/b.git"


@pytest.mark.usefixtures("servers_helper")
@pytest.mark.parametrize("folder", ["", "elsewhere"])
def test_git_lfs_downloads_nothing_with_them_either(
    owner, checkout, account, public, serve, tmp_path, settings, folder
):
    settings.AGENTWEAVER_REPOSITORY_ROOTS = [tmp_path]
    require("git-lfs")
    asked = []

    class Store(SimpleHTTPRequestHandler):
        def do_POST(self):
            asked.append(self.headers.get("Authorization"))
            self.send_error(404 if asked[-1] else 401)

    store = serve(ThreadingHTTPServer(("127.0.0.1", 0), Store))
    checkout.commit({".lfsconfig": f"[lfs]\nurl = http://{store}/lfs\n"})
    checkout.git("switch", "--quiet", "--create", "large")
    checkout.commit({"a.bin": POINTER})
    large = checkout.commit({".gitattributes": "*.bin filter=lfs\n"})
    checkout.git("switch", "--quiet", "trunk")
    account.git("lfs", "install", "--skip-repo")
    url = f"http://{serve(public())}/notes.git"
    project = clone(owner, url, working_directory=folder and str(tmp_path / folder))

    Worktree(Repository(project.path), tmp_path / "worktree", "agentweaver/a").prepare(large)
    with pytest.raises(Refusal, match="git switch failed"):
        actions.change_branch(owner, project, "large")

    assert set(asked) == {None}
