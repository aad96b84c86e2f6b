"""Whatever reaches the user's branch or a forge is signed if their git signs, with real keys."""

import os
import shutil
import subprocess
import tempfile

import pytest

from projects.actions import create_project
from projects.models import Project
from projects.refusals import Refusal
from projects.repository.git import Repository
from runs.actions import carry_on, start_warnings
from tests.support.repositories import Checkout
from tests.support.runs import review, work

pytestmark = pytest.mark.whole_runs


def run_program(*command):
    if not shutil.which(command[0]):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"This needs {command[0]}")
    subprocess.run(command, check=True, capture_output=True)


@pytest.fixture
def sign_with(checkout, tmp_path, monkeypatch):
    """``sign_with(kind, passphrase)`` makes a key, and has the user's git sign with it."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    for screen in ("DISPLAY", "WAYLAND_DISPLAY", "SSH_AUTH_SOCK"):
        monkeypatch.delenv(screen, raising=False)

    def configure(kind, passphrase=""):
        key, signers = tmp_path / f"key{passphrase}", tmp_path / "signers"
        if kind == "ssh":
            run_program("ssh-keygen", "-t", "ed25519", "-a", "1", "-N", passphrase, "-f", key)
            signers.write_text(f"* {key.with_suffix('.pub').read_text()}")
        else:
            key = f"<{key.name}@example.com>"
            options = ["--batch", "--pinentry-mode=loopback", f"--passphrase={passphrase}"]
            run_program("gpg", *options, "--quick-generate-key", f"Owner {key}", "ed25519")
        settings = {"commit.gpgSign": "yes", "gpg.format": kind, "user.signingKey": key}
        for name, value in (settings | {"gpg.ssh.allowedSignersFile": signers}).items():
            checkout.git("config", "--global", name, str(value))

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as keyring:  # A short path.
        monkeypatch.setenv("GNUPGHOME", keyring)
        yield configure
        if shutil.which("gpgconf"):
            run_program("gpgconf", "--kill", "gpg-agent")


def signatures(checkout, revisions):
    return checkout.git("log", "--format=%G?", revisions).split()


@pytest.mark.parametrize("kind", ["ssh", pytest.param("openpgp", marks=pytest.mark.slow)])
def test_a_locked_key_pauses_the_merge_and_a_usable_one_signs_it(
    kind, sign_with, in_review, owner, checkout
):
    sign_with(kind, "locked")

    run = review(owner, in_review)

    assert (run.status_reason, checkout.head) == ("landing_blocked", run.base_commit)
    assert "signing failed. git commit-tree failed" in run.status_message
    assert not (checkout.path / "hello.txt").exists()

    sign_with(kind)
    carry_on(owner, run, run.pending_request().pk)

    assert (work(run).status, run.landed_commit) == ("merged", checkout.head)
    assert signatures(checkout, f"{run.base_commit}..") == ["G"]
    assert not [warning for warning in start_warnings(run.project) if "sign" in warning]


def test_a_signer_that_never_answers_pauses_the_merge(in_review, owner, checkout, monkeypatch):
    monkeypatch.setattr("projects.repository.git.repository.SIGNING_SECONDS", 0.2)
    checkout.write({".git/signer": "#!/bin/sh\nexec sleep 600\n"})
    (signer := checkout.path / ".git/signer").chmod(0o755)
    checkout.git("config", "gpg.program", str(signer))
    checkout.git("config", "commit.gpgSign", "true")

    run = review(owner, in_review)

    assert (run.status_reason, checkout.head) == ("landing_blocked", run.base_commit)
    assert "did not finish within" in run.status_message


def test_a_pull_request_waits_for_its_signature(
    sign_with, connected, propose, github, owner, checkout
):
    run = propose("touch a")
    sign_with("ssh", "locked")

    assert (review(owner, run).status_reason, github.branches()) == ("landing_blocked", ["trunk"])

    sign_with("ssh")
    carry_on(owner, run, run.pending_request().pk)

    assert work(run).status_reason == "pull_request_opened"
    assert signatures(github.bare, f"trunk..{run.worktree_branch}") == ["G"]


def test_a_new_projects_first_commits_are_signed_or_not_made(sign_with, site_admin):
    sign_with("ssh", "locked")
    with pytest.raises(Refusal, match="signing failed"):
        create_project(site_admin, name="Fresh", origin="blank")
    assert not Project.objects.exists()

    sign_with("ssh")
    project = create_project(site_admin, name="Fresh", origin="blank")
    Repository(project.path).commit_files({"a": ""}, "Add a")

    assert signatures(Checkout(project.path), "HEAD") == ["G", "G"]
