"""Git LFS, git-crypt and submodules, from an agent's edit to the user's branch and its remote."""

import hashlib
import json

import pytest

from projects.repository.git import Repository
from runs.actions import cancel_run, carry_on, start_warnings
from runs.worker.jobs import clean_up_run
from tests.runs.landing.repositories import clone
from tests.support.filters import (
    ENCRYPTED,
    POINTER,
    add_submodule,
    everything_stored,
    stored,
    use_git_crypt,
    use_lfs,
)
from tests.support.github_server import Answer
from tests.support.model_server import call, say
from tests.support.runs import configure, review, work, write

pytestmark = pytest.mark.whole_runs


def test_a_new_git_crypt_file_is_checked_and_reviewed_plain_and_lands_encrypted(
    checkout, propose, owner, client
):
    use_git_crypt(checkout)
    configure(checkout, checks={"default": ["grep 'plain text' old.key && grep plain new.key"]})
    run = propose("echo new plain' 'text > new.key")
    client.force_login(owner)
    assert "new plain text" in client.get(run.get_absolute_url()).text
    content = client.get(f"/api/runs/{run.pk}/files/new.key/content").json()["content"]
    assert content == "new plain text\n"

    assert review(owner, run).status == "merged"

    assert stored(checkout, "HEAD:new.key").startswith(ENCRYPTED)
    assert b"plain text" not in everything_stored(checkout)
    assert checkout.read("new.key") == "new plain text\n"


def test_checks_have_lfs_files_and_submodules_and_a_new_lfs_file_lands_as_a_pointer(
    checkout, propose, owner
):
    add_submodule(use_lfs(checkout))
    configure(checkout, checks={"default": ["grep layers art.psd && grep Library lib/lib.txt"]})

    run = review(owner, propose("cat lib/lib.txt art.psd > new.psd"))

    assert (run.status, run.proofs.get(kind="checks").result) == ("merged", "passed")
    assert stored(checkout, "HEAD:new.psd").startswith(POINTER)
    assert checkout.read("new.psd") == "Library\n\0layers"


def test_what_cannot_land_is_named_to_the_agent_and_to_the_reviewer(
    checkout, start, model, owner, client
):
    add_submodule(use_git_crypt(checkout))
    checkout.git("crypt", "lock")
    model.script(write("new.key", "A"), write("lib/lib.txt", "B"), write("a", ""), say("Done."))

    run = work(start())

    client.force_login(owner)
    for told in (client.get(run.get_absolute_url()).text, str([r.body for r in model.requests])):
        assert "is not set up" in told
        assert "A submodule is another repository" in told
    assert checkout.git("diff", "--name-only", "HEAD", run.head_commit) == "a"


def test_installing_in_mid_turn_leaves_the_agent_its_chance_to_correct(checkout, start, model):
    add_submodule(checkout)
    configure(checkout, setup=["true"])
    model.script(write("lib/lib.txt", "B"), write("a", ""), call("install_packages"), say("Done."))

    run = work(start())

    assert run.events.get(type="agent.corrected").payload["fault"] == "not_saved"
    assert (run.status, run.events.filter(type="tool.error").count()) == ("awaiting_review", 0)


def test_a_cancelled_run_saves_what_it_can_and_names_the_rest(checkout, start, model, owner):
    add_submodule(checkout)
    model.script(write("lib/lib.txt", ""), write("a", ""), call("ask_question", question="Go on?"))
    run = work(start())

    cancel_run(owner, run)
    clean_up_run(run.pk)

    assert checkout.git("diff", "--name-only", "HEAD", run.worktree_branch) == "a"
    assert "`lib/lib.txt` could not" in run.events.get(type="run.warning").payload["message"]


@pytest.mark.parametrize("lack", ["key", "program", "submodule"])
def test_g7_a_run_says_what_it_lacks_before_it_spends(lack, checkout, project, start, model):
    add_submodule(use_git_crypt(checkout))
    configure(checkout, checks={"default": ["true"]})
    assert start_warnings(project) == []
    if lack == "key":
        checkout.git("add", "--all")
        checkout.git("commit", "--allow-empty", "--message", "Settings")
        checkout.git("crypt", "lock")
    elif lack == "program":
        checkout.git("config", "filter.git-crypt.smudge", "not-installed smudge")
    else:
        checkout.git("submodule", "deinit", "lib")

    warning = start().events.get(type="run.warning").payload["message"]

    assert ("`lib`" if lack == "submodule" else "`git-crypt`") in warning
    assert model.requests == []


def test_a_push_sends_the_content_of_lfs_files(checkout):
    use_lfs(checkout)
    copy = clone(checkout)
    checkout.git("switch", "--detach")
    copy.git("lfs", "install", "--local")
    copy.git("config", "user.name", "Owner")
    copy.git("config", "user.email", "owner@example.com")
    copy.commit({"new.psd": "New layers"})

    Repository(copy.path).push("trunk")

    checkout.git("remote", "add", "origin", str(checkout.path))
    checkout.git("switch", "trunk")
    assert checkout.read("new.psd") == "New layers"


def test_a_pull_request_sends_the_content_of_lfs_files(
    checkout, connected, github, propose, owner, monkeypatch
):
    use_lfs(checkout)
    checkout.git("push", "--no-verify", str(github.bare.path), "trunk")
    uploads, answer = {}, github.answer

    def answer_lfs_too(request):
        if "/info/lfs/" not in request.path:
            return answer(request)
        if request.credential not in github.tokens:
            return Answer(401, {})
        if request.method == "PUT":
            uploads[request.path.rpartition("/")[2]] = request.content
            return Answer(200, b"")
        place = f"{github.url}/{github.repository}.git/info/lfs/"
        objects = [
            {**each, "actions": {"upload": {"href": place + each["oid"]}}}
            for each in json.loads(request.content).get("objects", ())
        ]
        return Answer(200, {"objects": objects}, {"Content-Type": "application/vnd.git-lfs+json"})

    monkeypatch.setattr(github, "answer", answer_lfs_too)

    run = review(owner, propose("printf 'New layers' > new.psd"))

    assert stored(github.bare, f"{run.worktree_branch}:new.psd").startswith(POINTER)
    assert uploads[hashlib.sha256(b"New layers").hexdigest()] == b"New layers"


@pytest.mark.parametrize(
    ("use", "name", "form"), [(use_git_crypt, "new.key", ENCRYPTED), (use_lfs, "new.psd", POINTER)]
)
def test_a_rule_that_is_committed_meanwhile_applies_to_what_the_run_has_saved(
    use, name, form, checkout, propose, owner
):
    run = propose(f"echo Mine | tee {name} notes.txt")
    use(checkout)

    assert review(owner, run).status == "merged"

    assert stored(checkout, f"HEAD:{name}").startswith(form)
    assert (checkout.read(name), stored(checkout, "HEAD:notes.txt")) == ("Mine\n", b"Mine\n")


def test_such_a_file_waits_until_its_filter_can_run(checkout, propose, owner, tmp_path):
    run = propose("echo Mine > new.key")
    use_git_crypt(checkout).git("crypt", "export-key", str(tmp_path / "key"))
    checkout.git("crypt", "lock")

    assert review(owner, run).status_reason == "landing_blocked"
    assert "`new.key`" in run.pending_request().message

    checkout.git("crypt", "unlock", str(tmp_path / "key"))
    carry_on(owner, run, run.pending_request().pk)
    assert work(run).status == "merged"
    assert stored(checkout, "HEAD:new.key").startswith(ENCRYPTED)


def test_a_file_does_not_land_by_way_of_a_filter_that_it_no_longer_has(checkout, propose, owner):
    use_git_crypt(use_lfs(checkout)).commit({".gitattributes": "new.* filter=lfs\n"})
    run = propose("echo Mine > new.key")
    checkout.commit({".gitattributes": "new.* filter=git-crypt\n"})

    assert review(owner, run).status_reason == "landing_blocked"
    assert "`new.key`" in run.pending_request().message


@pytest.mark.parametrize("where", ["checkout", "github"])
def test_no_pull_request_holds_a_file_that_was_saved_before_its_rule(
    where, checkout, connected, github, propose, owner
):
    run = propose("echo Mine > new.key")
    (checkout if where == "checkout" else github).commit({".gitattributes": "*.key filter=crypt\n"})

    assert review(owner, run).status_reason == "pull_request_failed"

    assert "`new.key`" in run.status_message
    assert github.branches() == ["trunk"]
