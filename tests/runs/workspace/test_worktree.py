import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from projects.refusals import Refusal
from projects.repository.git import Repository
from runs.workspace.environments.checkout_files import copy_files, files_to_copy
from runs.workspace.worktree import Worktree, linked_worktrees
from tests.support.repositories import Checkout


def test_an_intact_worktree_keeps_its_uncommitted_work(worktree, agent, checkout):
    agent.write({"draft.txt": "half done"})
    assert worktree.prepare(checkout.head) is False
    assert agent.read("draft.txt") == "half done"
    assert agent.git("branch", "--show-current") == "agentweaver/one"
    assert checkout.git("status", "--short") == ""


@pytest.mark.parametrize("loss", ["directory", "contents", "registration", "unfinished"])
def test_a_lost_or_half_made_worktree_is_rebuilt_from_the_saved_commit(worktree, agent, loss):
    agent.write({"saved.txt": "saved"})
    saved = worktree.snapshot("Save")
    agent.write({"unsaved.txt": ""})
    registration = linked_worktrees(worktree.repository)[worktree.path]
    if loss == "unfinished":
        (registration / "agentweaver-ready").unlink()
        (registration / "HEAD").write_text("0" * 40 + "\n")
        (registration / "locked").write_text("initializing")
    else:
        shutil.rmtree(registration if loss == "registration" else agent.path)
    if loss == "contents":
        agent.path.mkdir()

    assert worktree.prepare(saved.commit) is True

    assert agent.read("saved.txt") == "saved"
    assert agent.git("status", "--short") == ""
    assert worktree.snapshot("Nothing") == saved


def test_a_half_made_branch_does_not_block_the_retry(repository, checkout, tmp_path):
    checkout.git("branch", "agentweaver/two")
    checkout.write({".git/refs/heads/agentweaver/two.lock": ""})
    newer = checkout.commit({"new": ""})
    assert Worktree(repository, tmp_path / "w/two", "agentweaver/two").prepare(newer)
    assert repository.tip("agentweaver/two") == newer


def test_a_git_directory_that_lost_its_record_is_removed_too(worktree, agent):
    registration = linked_worktrees(worktree.repository)[worktree.path]
    (registration / "gitdir").unlink()

    worktree.remove(delete_branch=True)

    assert not registration.exists()


def test_eight_runs_start_work_and_finish_at_once(checkout, tmp_path):
    base = checkout.head

    def work(number):
        worktree = Worktree(Repository(checkout.path), tmp_path / f"w/{number}", f"run/{number}")
        worktree.prepare(base)
        (worktree.path / "number").write_text(str(number))
        saved = worktree.snapshot("Work")
        worktree.remove(delete_branch=True)
        return checkout.git("show", f"{saved.commit}:number")

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == list("01234567")
    assert Repository(checkout.path).branches() == ["trunk"]


def test_the_users_own_branch_is_never_taken(repository, checkout, tmp_path):
    first, second = checkout.head, checkout.commit({"a": ""})
    with pytest.raises(Refusal):
        Worktree(repository, tmp_path / "w/two", "trunk").prepare(first)
    assert checkout.head == second


def test_a_worktree_is_whole_though_the_checkout_is_sparse(repository, checkout, tmp_path):
    checkout.commit({"a/one": "1", "b/two": "2"})
    checkout.git("sparse-checkout", "set", "a")
    worktree = Worktree(repository, tmp_path / "w/two", "two")
    worktree.prepare(checkout.head)
    assert (worktree.path / "b/two").read_text() == "2"
    assert worktree.snapshot("Nothing").commit == checkout.head


def test_a_worktree_follows_its_repository_to_a_new_place(worktree, agent, checkout, tmp_path):
    head = checkout.head
    moved = Repository(checkout.path.rename(tmp_path / "moved"))
    assert Worktree(moved, worktree.path, worktree.branch).prepare(head) is False
    assert agent.head == head


@pytest.mark.parametrize("delete_branch", [False, True])
def test_removal_can_be_repeated_and_follows_no_link(worktree, agent, checkout, delete_branch):
    agent.write({"cache/module/file": ""})
    (agent.path / "cache/module").chmod(0o500)
    (agent.path / "link").symlink_to(checkout.path)
    worktree.remove(delete_branch)
    worktree.remove(delete_branch)
    assert not agent.path.exists()
    assert checkout.read("README.md") == "# Notes\n"
    assert len(checkout.git("worktree", "list").splitlines()) == 1
    assert (worktree.repository.tip(worktree.branch) is None) == delete_branch


@pytest.mark.parametrize("name", ["checkout", "documents", "theirs"])
def test_a_directory_that_is_not_ours_is_never_deleted(repository, checkout, tmp_path, name):
    checkout.git("worktree", "add", "../theirs")
    Checkout(tmp_path / name).write({"precious": "kept"})
    stranger = Worktree(repository, tmp_path / name, "agentweaver/two")
    with pytest.raises(Refusal, match="left alone"):
        stranger.remove(delete_branch=True)
    with pytest.raises(Refusal, match="left alone"):
        stranger.prepare(checkout.head)
    assert (tmp_path / name / "precious").read_text() == "kept"


def test_copied_files_are_never_committed_or_removed(worktree, agent, checkout):
    checkout.write({".env": "KEY=1", "certs/dev/key.pem": "pem", "README.md": "unfinished edit"})
    names = files_to_copy(checkout.path, [".env", "certs/", "README.md", "absent"])
    copy_files(checkout.path, names, worktree.path)
    worktree.keep_out([".env", "certs/dev/key.pem"])
    assert (names, agent.read("README.md")) == (
        [".env", "certs/dev/key.pem"],
        "# Notes\n",
    )
    agent.write({".gitignore": "!.env\n"})

    saved = worktree.snapshot("Work")
    worktree.restore(saved.commit)

    assert checkout.git("diff", "--name-only", "HEAD", saved.commit) == ".gitignore"
    assert (agent.read(".env"), agent.read("certs/dev/key.pem")) == ("KEY=1", "pem")


@pytest.mark.parametrize("name", ["link", "../private", ".git/config", "ABSOLUTE"])
def test_nothing_is_copied_from_outside_the_checkout(worktree, checkout, tmp_path, name):
    (tmp_path / "private").write_text("private")
    (checkout.path / "link").symlink_to(tmp_path / "private")
    with pytest.raises(Refusal, match="inside the checkout"):
        files_to_copy(checkout.path, [name.replace("ABSOLUTE", str(tmp_path / "private"))])


def test_copying_passes_over_links_that_lead_out_of_a_directory(worktree, checkout, tmp_path):
    (tmp_path / "private").write_text("private")
    checkout.write({"local/settings": ""})
    (checkout.path / "local/link").symlink_to(tmp_path / "private")
    assert files_to_copy(checkout.path, ["local"]) == ["local/settings"]


def test_a_secret_is_not_copied_through_a_link_into_a_tracked_file(worktree, agent, checkout):
    checkout.write({".env": "KEY=1", "local/README.md": "KEY=1", "local/key": "KEY=1"})
    (agent.path / ".env").symlink_to("README.md")
    (agent.path / "local").symlink_to(".")
    with pytest.raises(Refusal, match="local/key is behind a link"):
        copy_files(checkout.path, [".env", "local/README.md", "local/key"], worktree.path)
    assert agent.read("README.md") == "# Notes\n"


def test_what_setup_left_stays_out_but_later_files_beside_it_count(worktree, agent, checkout):
    agent.write({".gitignore": "deps/\n*.log\n"})
    worktree.snapshot("Ignore")
    agent.write({"deps/a": "", "gen/schema.py": "", "logs/setup.log": ""})
    worktree.keep_out(["deps", "gen/schema.py", "logs/setup.log"])
    agent.write({".gitignore": "", "deps/b": "", "gen/mine.py": "", "logs/README": ""})

    elsewhere = Worktree(Repository(checkout.path), worktree.path, worktree.branch)
    saved = elsewhere.snapshot("Work")
    elsewhere.restore(checkout.head)

    changed = checkout.git("diff", "--name-only", "HEAD", saved.commit).split()
    assert changed == [".gitignore", "gen/mine.py", "logs/README"]
    assert agent.git("ls-files", "-o").split() == [
        "deps/a", "deps/b", "gen/schema.py", "logs/setup.log",
    ]  # fmt: skip


def test_the_fingerprint_follows_dependency_files_and_nothing_else(worktree, agent):
    original = worktree.fingerprint()
    agent.write({"uv.lock": "written by setup"})
    worktree.keep_out(["uv.lock"])
    agent.write({"app.py": "", "node_modules/left/package.json": "{}"})
    assert worktree.fingerprint() == original

    seen = {original}
    for name, content in [
        ("web/package.json", "1"), ("web/package.json", "2"), ("requirements/dev.txt", "pytest"),
    ]:  # fmt: skip
        agent.write({name: content})
        seen.add(worktree.fingerprint())
    worktree.snapshot("Committing changes nothing")
    seen.add(worktree.fingerprint())
    assert len(seen) == 4
