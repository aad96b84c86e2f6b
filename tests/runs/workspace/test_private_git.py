"""A command's git sees the history of the run's own branch, and nothing else of the user's."""

import shutil

import pytest

from projects.repository.git import Repository
from runs.workspace.exports import Export
from runs.workspace.sandbox import Sandbox
from runs.workspace.worktree import Worktree, linked_worktrees
from tests.runs.landing.repositories import AWKWARD, shell
from tests.support.repositories import Checkout

EVERY_OBJECT = ("cat-file", "--batch-all-objects", "--batch-check=%(objectname)")
confining = pytest.mark.parametrize("backend", ["bubblewrap", "landlock"], indirect=True)


@pytest.fixture
def open_worktree(tmp_path):
    def open_at(checkout, name, commit=None):
        path = tmp_path / "data/worktrees" / name
        worktree = Worktree(Repository.open(checkout.path), path, f"agentweaver/{name}")
        worktree.prepare(commit or checkout.head)
        return worktree

    return open_at


@pytest.fixture
def run_in(backend, checkout, tmp_path):
    def run(place, command):
        data = tmp_path / "data"
        hidden = [data, checkout.path]
        sandbox = Sandbox(place.path, data / "cache", place.git_directories, hidden, backend)
        limits = {"timeout": 120, "max_output_bytes": 100_000, "should_stop": lambda: False}
        return sandbox.run(command, network=False, **limits).output

    return run


def objects_of(place):
    return set(Checkout(place.path).git(*EVERY_OBJECT).split())


def history_of(checkout, commit):
    return set(checkout.git("rev-list", "--objects", "--no-object-names", commit).split())


@confining
def test_keys_stashes_other_branches_and_the_config_are_out_of_reach(
    checkout, open_worktree, run_in
):
    shell(
        checkout,
        "git switch -c side; echo private > a; git add a; git commit -m private; git tag private;"
        "git switch trunk; echo private stash > README.md; git stash;"
        "mkdir -p .git/git-crypt/keys; echo private > .git/git-crypt/keys/default;"
        "git remote add origin https://example.invalid/private.git",
    )

    output = run_in(
        open_worktree(checkout, "one"),
        f"cat {checkout.path}/.git/git-crypt/keys/default {checkout.path}/.git/config;"
        "git stash list; git log --all; git tag; git config --list;"
        "git cat-file --batch-all-objects --batch",
    )

    assert "# Notes" in output
    assert "private" not in output.replace(str(checkout.path.parent), "")


@confining
def test_log_diff_and_describe_follow_the_runs_branch(checkout, open_worktree, run_in):
    open_worktree(checkout, "earlier")
    shell(checkout, "git tag --annotate --message One v1.0")
    checkout.commit({"a": ""}, "Second")
    worktree = open_worktree(checkout, "one")
    Checkout(worktree.path).write({"b": "saved\n"})
    saved = worktree.snapshot("Third")

    output = run_in(
        worktree,
        "echo more >> b; git status --short; git log --format=%s; git diff --numstat v1.0;"
        "git describe --dirty --abbrev=12; git branch --show-current",
    )

    assert output.splitlines() == [
        *(" M b", "Third", "Second", "Start", "0\t0\ta", "2\t0\tb"),
        *(f"v1.0-2-g{saved.commit[:12]}-dirty", "agentweaver/one"),
    ]
    worktree.restore(checkout.head)
    assert run_in(worktree, "git status --short; git log -1 --format=%s") == "Second\n"


def test_neither_another_runs_work_nor_a_dropped_commit_is_seen(checkout, open_worktree):
    start = checkout.head
    open_worktree(checkout, "first")
    checkout.commit({"password": "committed by mistake"})
    other = open_worktree(checkout, "other")
    Checkout(other.path).write({"theirs": "another run's"})
    open_worktree(checkout, "child", other.snapshot("Work").commit)
    checkout.git("reset", "--hard", start)
    checkout.commit({"a": "instead"})

    assert objects_of(open_worktree(checkout, "one")) == history_of(checkout, "HEAD")


def test_runs_share_the_history_on_disk_and_add_only_what_is_new(checkout, open_worktree):
    def packs(worktree):
        return {pack.stat().st_ino for pack in worktree.git_directories[0].rglob("*.pack")}

    first = packs(open_worktree(checkout, "one"))
    assert packs(open_worktree(checkout, "two")) == first
    checkout.commit({"a": ""})
    assert packs(open_worktree(checkout, "three")) > first


@pytest.mark.parametrize(
    "name", ["shallow_clone", "sparse_partial_clone", "sha256_objects", "odd_directory_name"]
)
def test_git_works_in_the_worktree_of_an_awkward_repository(name, checkout, open_worktree):
    checkout = AWKWARD[name](checkout)
    worktree = open_worktree(checkout, "one")
    agent = Checkout(worktree.path)
    agent.write({"README.md": "New\n"})
    worktree.snapshot("Work")

    assert agent.git("log", "--format=%H") == checkout.git("log", "--format=%H", worktree.branch)
    assert agent.git("status", "--short") == ""
    assert "-# Notes" in agent.git("show")


def test_a_clone_that_was_deepened_shows_its_whole_history(checkout, open_worktree):
    clone = AWKWARD["shallow_clone"](checkout)
    open_worktree(clone, "one")
    clone.git("fetch", "--unshallow")
    assert objects_of(open_worktree(clone, "two")) == history_of(clone, "HEAD")


def test_a_commit_made_by_hand_bears_the_owners_name_and_joins_the_next_snapshot(
    checkout, open_worktree
):
    name = 'Zoë "Z" O\\Neil #1'
    checkout.git("config", "user.name", name)
    worktree = open_worktree(checkout, "one")
    person = Checkout(worktree.path)
    by_hand = person.commit({"mine.txt": "Mine\n"})
    worktree.prepare(checkout.head)
    assert person.git("log", "-1", "--format=%H %an") == f"{by_hand} {name}"

    saved = worktree.snapshot("Work")

    assert checkout.git("show", f"{saved.commit}:mine.txt") == "Mine"
    assert (person.head, person.git("status", "--short")) == (saved.commit, "")


def test_a_worktree_that_is_linked_to_the_users_git_directory_gets_its_own(worktree, agent):
    """As release 0.1.0 left them."""
    shutil.rmtree(worktree.git_directories[0])
    agent.write({".git": f"gitdir: {linked_worktrees(worktree.repository)[worktree.path]}\n"})
    by_hand = agent.commit({"mine.txt": ""})
    agent.write({"draft.txt": ""})

    assert worktree.prepare(by_hand) is False

    assert agent.git("rev-parse", "--absolute-git-dir") == f"{worktree.path}.git"
    assert (agent.head, agent.git("status", "--short")) == (by_hand, "?? draft.txt")


@confining
def test_an_export_has_git_at_a_commit_that_is_on_no_branch(worktree, checkout, run_in, tmp_path):
    checkout.git("tag", "--annotate", "--message", "One", "v1.0")
    commit = checkout.git("commit-tree", "-p", "HEAD", "-m", "Merge", "HEAD^{tree}")
    export = Export(worktree, tmp_path / "data/throwaway/one")
    export.write(commit)
    index, readme = export.git_directories[0] / "index", export.path / "README.md"
    assert int(readme.stat().st_mtime) < int(index.stat().st_mtime)  # Or git would open it.

    output = run_in(
        export,
        "git describe --dirty --abbrev=12; git diff-files; echo '# Votes' > README.md;"
        "git status --short",
    )

    assert output == f"v1.0-1-g{commit[:12]}\n M README.md\n"
    export.remove()
    assert list(export.path.parent.iterdir()) == []
