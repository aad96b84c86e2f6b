import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from filelock import FileLock, Timeout

from projects.refusals import Refusal
from projects.repository.git import GitError, Repository, require_git
from tests.support.repositories import Checkout


@pytest.fixture(autouse=True)
def no_identity_or_proxy(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def refusal_of(action, *arguments, **options):
    with pytest.raises(Refusal) as caught:
        action(*arguments, **options)
    return caught.value


def test_the_installed_git_is_accepted_and_an_old_one_is_named(tmp_path, monkeypatch):
    require_git()
    (tmp_path / "git").write_text("#!/bin/sh\necho git version 2.9.5\n")
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "2.38 or newer, but found git version 2.9.5" in refusal_of(require_git).message


def test_without_git_the_import_works_and_the_check_says_why(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", "from projects.repository.git import require_git; require_git()"],
        env={**os.environ, "PATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.stderr.endswith("needs git 2.38 or newer, and there is no git on PATH.\n")


def test_a_subdirectory_opens_its_repository(checkout):
    checkout.write({"src/app.py": ""})
    assert Repository.open(checkout.path / "src").path == checkout.path


@pytest.mark.parametrize("name", ["plain", "missing", "bare.git", "checkout/.git", "nul\0"])
def test_only_a_checkout_can_be_opened(checkout, tmp_path, name):
    (tmp_path / "plain").mkdir()
    checkout.git("clone", "--bare", ".", "../bare.git")
    assert refusal_of(Repository.open, tmp_path / name).code == "not_a_repository"


def test_a_vanished_repository_is_not_mistaken_for_the_one_around_it(checkout):
    (checkout.path / "inner").mkdir()
    assert isinstance(refusal_of(Repository(checkout.path / "inner").branches), GitError)


def test_variables_inherited_from_a_git_hook_do_not_redirect_it(checkout, tmp_path, monkeypatch):
    other = Checkout.create(tmp_path / "other", {"a": ""}, branch="other")
    monkeypatch.setenv("GIT_DIR", str(other.path / ".git"))
    assert Repository.open(checkout.path).branches() == ["trunk"]


def test_branches_are_read_whatever_they_are_called(checkout):
    checkout.git("branch", "feature/naïve\N{NO-BREAK SPACE}one")
    checkout.git("tag", "trunk")
    repository = Repository(checkout.path)
    assert repository.branches() == ["feature/naïve\N{NO-BREAK SPACE}one", "trunk"]
    assert repository.current_branch() == "trunk"
    assert repository.tip("trunk") == checkout.head
    assert repository.tree_of(checkout.head) == checkout.git("rev-parse", "HEAD^{tree}")
    checkout.git("switch", "--detach", checkout.head)
    assert repository.current_branch() is None


@pytest.mark.parametrize("name", ["main", "feature", "tr*", "trunk~0", "--all", ""])
def test_only_an_exact_branch_name_has_a_tip(checkout, name):
    checkout.git("branch", "feature/one")
    assert Repository(checkout.path).tip(name) is None


def test_a_revision_is_never_read_as_an_option(checkout):
    assert refusal_of(Repository(checkout.path).tree_of, "--all").code == "unknown_revision"


def test_uncommitted_paths_are_staged_unstaged_and_untracked_but_not_ignored(checkout):
    checkout.commit({".gitignore": "*.log\n", "old": "text\n"})
    checkout.git("mv", "old", "new")
    checkout.write({"README.md": "edit", "dir/a b": "", "debug.log": ""})
    assert Repository(checkout.path).uncommitted_paths() == ["README.md", "dir/a b", "new", "old"]


def test_the_first_commit_is_empty_and_leaves_the_users_files_alone(tmp_path):
    checkout = Checkout.create(tmp_path / "empty", branch="develop")
    checkout.write({"staged": "1", "untracked": "2"})
    checkout.git("add", "staged")
    repository = Repository.open(checkout.path)
    assert (repository.current_branch(), repository.tip("develop")) == ("develop", None)

    assert repository.create_first_commit("develop") == checkout.head

    assert checkout.git("ls-tree", "HEAD") == ""
    assert checkout.git("status", "--short") == "A  staged\n?? untracked"
    assert checkout.git("log", "--format=%an") == "Repository Owner"
    assert refusal_of(repository.create_first_commit, "develop").code == "branch_has_commits"


def test_files_are_committed_with_no_identity_despite_hooks(tmp_path):
    repository = Repository.init(tmp_path / "new/project")
    checkout = Checkout(repository.path)
    checkout.write({".git/hooks/reference-transaction": "#!/bin/sh\nexit 1\n"})
    (checkout.path / ".git/hooks/reference-transaction").chmod(0o755)

    repository.commit_files({"src/app.py": "x = 1\n"}, "First")
    repository.commit_files({"-n": ""}, "Second")

    assert checkout.git("log", "main", "--format=%s %an") == "Second Agentweaver\nFirst Agentweaver"
    assert repository.uncommitted_paths() == []


@pytest.mark.parametrize("name", ["../outside", ".git/config"])
def test_files_are_only_committed_inside_the_checkout(checkout, name):
    commit_files = Repository(checkout.path).commit_files
    assert refusal_of(commit_files, {name: ""}, "No").code == "invalid_path"


def test_a_clone_can_push_but_never_by_force(checkout, tmp_path):
    checkout.git("clone", "--bare", ".", "../origin.git")
    origin = Checkout(tmp_path / "origin.git")
    clone = Repository.clone(f"file://{origin.path}", tmp_path / "clone")
    pushed = clone.commit_files({"a": ""}, "Add")
    clone.push("trunk")
    assert origin.head == pushed

    Checkout(clone.path).git("reset", "--hard", "HEAD~")
    assert "rejected" in refusal_of(clone.push, "trunk").message
    assert origin.head == pushed
    assert refusal_of(Repository(checkout.path).push, "trunk").code == "no_remote"


@pytest.mark.parametrize(
    "url",
    ["", "--upload-pack=true", "ext::true", "fd::1", "ssh://-v/repo", "ssh://git@-v/repo",
     "-v:repo", "git@-v:repo", "other://127.0.0.1/repo", "/srv/repo", "file:///a\nb",
     "file:///" + "a" * 3000],
)  # fmt: skip
def test_anything_but_a_git_url_is_refused(tmp_path, url):
    assert refusal_of(Repository.clone, url, tmp_path / "clone").code == "invalid_git_url"


@pytest.mark.parametrize("url", ["git@127.0.0.1:team/repo.git", "ssh://git@127.0.0.1:22/repo"])
def test_ssh_urls_reach_ssh_and_its_reason_is_reported(tmp_path, monkeypatch, url):
    monkeypatch.setenv("GIT_SSH_COMMAND", "echo Key not accepted >&2; false")
    monkeypatch.setenv("GIT_SSH_VARIANT", "ssh")
    assert "Key not accepted" in refusal_of(Repository.clone, url, tmp_path / "clone").message


@pytest.mark.parametrize("credentials", ["", "s3cret@", "me:s3cret@"])
def test_a_clone_that_needs_a_password_fails_with_credentials_masked(tmp_path, credentials):
    class Locked(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Locked) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://{credentials}127.0.0.1:{server.server_port}/repo.git"
        error = refusal_of(Repository.clone, url, tmp_path / "clone")
        server.shutdown()
    assert "Authentication failed" in error.message or "prompts disabled" in error.message
    assert "s3cret" not in error.message
    assert not (tmp_path / "clone").exists()


def test_a_clone_from_a_silent_server_times_out(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"git://127.0.0.1:{server.getsockname()[1]}/repo"
        error = refusal_of(Repository.clone, url, tmp_path / "clone", timeout=0.3)
    assert "did not finish within 0.3 seconds" in error.message
    assert not (tmp_path / "clone").exists()


def test_a_failed_clone_keeps_what_was_in_the_directory(checkout, tmp_path):
    taken = Checkout.create(tmp_path / "taken", {"mine": "kept"})
    error = refusal_of(Repository.clone, f"file://{checkout.path}", taken.path)
    assert (error.code, taken.read("mine")) == ("clone_failed", "kept")


def test_the_lock_can_be_taken_again_by_its_holder_but_not_by_another_thread(checkout):
    shut_out = []

    def contend():
        try:
            FileLock(checkout.path / ".git/agentweaver.lock").acquire(timeout=0)
        except Timeout:
            shut_out.append(True)

    with Repository(checkout.path).lock(), Repository(checkout.path).lock():
        thread = threading.Thread(target=contend)
        thread.start()
        thread.join()
    assert shut_out == [True]


@pytest.mark.parametrize("is_packed", [False, True])
def test_a_tip_is_read_as_git_reads_it(checkout, is_packed):
    for name in ("team/one", "v1.0", "moved"):
        checkout.git("branch", name)
    checkout.git("symbolic-ref", "refs/heads/alias", "refs/heads/trunk")
    if is_packed:
        checkout.git("pack-refs", "--all")
    first, second = checkout.head, checkout.commit({"a": ""})
    checkout.git("branch", "--force", "moved")
    expected = {"team/one": first, "v1.0": first, "moved": second, "alias": second}
    expected |= dict.fromkeys(["team", "one", "Trunk", "trunk/x", "../../HEAD", "tr*", "trunk^"])

    assert {name: Repository(checkout.path).tip(name) for name in expected} == expected
