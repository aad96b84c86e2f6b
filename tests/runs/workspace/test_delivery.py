import itertools
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys

import pytest

from projects.repository.git import Repository
from runs.landing.branch import LandingBlocked, TargetMoved, build_merge, land
from runs.workspace.worktree import Worktree
from tests.support.repositories import Checkout


@pytest.fixture
def merge(repository, checkout, worktree, agent):
    """A change that edits, adds and deletes, and turns a directory into a file."""
    files = {"edit": "old\n", "gone": "old\n", "mine": "old\n", "swap/inner": "old\n"}
    worktree.restore(checkout.commit({**files, ".gitignore": "*.log\n"}))
    (agent.path / "gone").unlink()
    shutil.rmtree(agent.path / "swap")
    agent.write({"edit": "new\n", "lib/added": "new\n", "swap": "new\n"})
    agent.write({".gitignore": "", "notes.log": "new\n"})
    return build_merge(repository, "trunk", worktree.snapshot("Work").commit, "Land it")


def state(checkout):
    paths = (p for p in checkout.path.rglob("*") if ".git" not in p.parts and p.is_file())
    return checkout.head, checkout.git("ls-files", "-s"), {p: p.read_bytes() for p in paths}


def test_a_merge_is_one_commit_on_the_present_tip_and_moves_nothing(worktree, agent, checkout):
    for name in ("one", "two"):
        agent.write({name: ""})
        head = worktree.snapshot(name).commit
    tip = checkout.commit({"theirs": ""})
    merge = build_merge(worktree.repository, "trunk", head, "Land it")
    assert (merge.target, merge.conflicts, checkout.head) == (tip, [], tip)
    assert checkout.git("log", "-1", "--format=%P %T %s", merge.commit) == (
        f"{tip} {merge.tree} Land it"
    )
    assert checkout.git("diff", "--name-only", tip, merge.commit) == "one\ntwo"


def test_a_conflict_is_named_and_marked_and_cannot_land(worktree, agent, checkout, repository):
    agent.write({"README.md": "ours\n"})
    checkout.commit({"README.md": "theirs\n"})
    merge = build_merge(repository, "trunk", worktree.snapshot("Work").commit, "Land it")
    assert merge.conflicts == ["README.md"]
    assert "<<<<<<<" in checkout.git("show", f"{merge.commit}:README.md")
    with pytest.raises(LandingBlocked):
        land(repository, "trunk", merge)


def test_a_conflict_in_no_single_file_is_still_a_conflict(worktree, agent, checkout, repository):
    worktree.restore(checkout.commit({"lib/a": "a\n", "lib/b": "b\n"}))
    agent.write({"lib/c": "c\n"})
    checkout.git("rm", "-r", "lib")
    checkout.commit({"left/a": "a\n", "right/b": "b\n"})
    assert build_merge(repository, "trunk", worktree.snapshot("Work").commit, "Land").conflicts


def test_uncommitted_work_of_every_kind_survives(merge, repository, checkout):
    checkout.write({"mine": "staged\n", "staged": "new\n"})
    checkout.git("add", "mine", "staged")
    checkout.write({"mine": "and more\n", "lib/untracked": "kept", "debug.log": "kept"})
    (checkout.path / "README.md").unlink()
    os.utime(checkout.path / "edit", (0, 0))

    land(repository, "trunk", merge)

    assert checkout.head == merge.commit
    assert checkout.git("status", "--short").splitlines() == [
        " D README.md", "MM mine", "A  staged", "?? debug.log", "?? lib/untracked",
    ]  # fmt: skip
    assert (checkout.git("show", ":mine"), checkout.read("mine")) == ("staged", "and more\n")
    assert list(checkout.path.glob(".git/*index*")) == [checkout.path / ".git/index"]


@pytest.mark.parametrize(
    ("work", "path"),
    [
        ("echo mine > edit", "edit"),
        ("echo mine > edit; git add edit; echo old > edit", "edit"),
        ("git update-index --assume-unchanged edit; echo mine > edit", "edit"),
        ("git update-index --skip-worktree edit; echo mine > edit", "edit"),
        ("chmod +x edit", "edit"),
        ("rm edit", "edit"),
        ("echo mine > gone", "gone"),
        ("mkdir lib; echo mine > lib/added", "lib/added"),
        ("echo ignored > notes.log", "notes.log"),
        ("echo ignored > swap/debug.log", "swap/debug.log"),
        ("echo mine > lib", "lib"),
        ("ln -s swap lib", "lib"),
        ("echo mine > lib; git add lib; rm lib", "lib"),
    ],
)
def test_overlapping_work_is_named_and_nothing_changes(merge, repository, checkout, work, path):
    subprocess.run(work, shell=True, cwd=checkout.path, check=True)
    before = state(checkout)
    with pytest.raises(LandingBlocked, match=path) as blocked:
        land(repository, "trunk", merge)
    assert blocked.value.paths == [path]
    assert state(checkout) == before


def test_a_blocked_landing_can_be_tried_again(merge, repository, checkout):
    checkout.write({"edit": "mine\n"})
    with pytest.raises(LandingBlocked):
        land(repository, "trunk", merge)
    checkout.git("stash")
    land(repository, "trunk", merge)
    assert checkout.read("edit") == "new\n"


LAND = """
import sys
from projects.repository.git import Repository
from runs.landing.branch import Merge, land

path, target, commit, tree = sys.argv[1:]
land(Repository(path), "trunk", Merge(target, commit, tree, []))
"""
# Root may write anywhere, until it gives up the capability to.
BOUND_BY_PERMISSIONS = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]


def test_a_read_only_directory_blocks_the_landing_before_it_starts(merge, checkout):
    (checkout.path / "lib").mkdir(mode=0o500)
    before = state(checkout)
    command = [sys.executable, "-c", LAND, checkout.path, merge.target, merge.commit, merge.tree]
    prefix = BOUND_BY_PERMISSIONS if os.getuid() == 0 else []
    done = subprocess.run([*prefix, *command], capture_output=True, text=True)
    assert f"LandingBlocked: No permission to write {checkout.path}/lib/added" in done.stderr
    assert state(checkout) == before


def test_a_moved_target_is_refused(merge, repository, checkout):
    checkout.commit({"later": ""})
    before = state(checkout)
    with pytest.raises(TargetMoved):
        land(repository, "trunk", merge)
    assert state(checkout) == before


def test_landing_again_succeeds_even_under_later_commits(merge, repository, checkout):
    land(repository, "trunk", merge)
    checkout.commit({"edit": "later\n"})
    before = state(checkout)
    land(repository, "trunk", merge)
    assert state(checkout) == before


@pytest.mark.parametrize("elsewhere", [False, True])
def test_the_branch_may_be_checked_out_elsewhere_or_nowhere(merge, repository, checkout, elsewhere):
    checkout.git("switch", "-c", "other")
    linked = Checkout(checkout.path.parent / "linked")
    if elsewhere:
        checkout.git("worktree", "add", str(linked.path), "trunk")
        linked.write({"mine": "edited\n"})
    before = state(checkout)
    land(repository, "trunk", merge)
    assert (repository.tip("trunk"), state(checkout)) == (merge.commit, before)
    if elsewhere:
        assert (linked.read("edit"), linked.git("status", "--short")) == ("new\n", " M mine")


def test_a_project_in_a_linked_worktree_brings_the_main_checkout_along(merge, checkout, tmp_path):
    checkout.git("worktree", "add", "../linked")
    land(Repository.open(tmp_path / "linked"), "trunk", merge)
    assert (checkout.head, checkout.git("status", "--short")) == (merge.commit, "")


@pytest.mark.parametrize(
    ("work", "reason"),
    [
        ("git rebase --exec false HEAD~", "rebase is in progress"),
        ("git merge --no-commit --no-ff agentweaver/one", "merge is in progress"),
        ("touch .git/index.lock", "Another git command"),
        ("touch .git/refs/heads/trunk.lock", "could not lock trunk"),
    ],
)
def test_landing_waits_while_git_is_busy(merge, repository, checkout, work, reason):
    subprocess.run(work, shell=True, cwd=checkout.path, capture_output=True)
    before, locks = state(checkout), set(checkout.path.rglob("*.lock"))
    with pytest.raises(LandingBlocked, match=reason):
        land(repository, "trunk", merge)
    assert (repository.tip("trunk"), state(checkout)) == (merge.target, before)
    assert set(checkout.path.rglob("*.lock")) == locks


def test_line_ending_conversion_is_not_taken_for_an_edit(merge, repository, checkout):
    checkout.git("config", "core.autocrlf", "true")
    (checkout.path / "edit").unlink()
    checkout.git("restore", "edit")
    land(repository, "trunk", merge)
    assert (checkout.path / "edit").read_bytes() == b"new\r\n"


def test_a_sparse_checkout_stays_sparse(merge, repository, checkout):
    checkout.git("sparse-checkout", "set", "docs")
    land(repository, "trunk", merge)
    assert (checkout.head, checkout.git("status", "--short")) == (merge.commit, "")
    assert not (checkout.path / "lib").exists()


def test_the_first_change_lands_in_an_empty_repository(tmp_path):
    repository = Repository.init(tmp_path / "empty", branch="develop")
    worktree = Worktree(repository, tmp_path / "work", "run")
    worktree.prepare(repository.create_first_commit("develop"))
    (worktree.path / "app.py").write_text("new")
    head = worktree.snapshot("Work").commit
    land(repository, "develop", build_merge(repository, "develop", head, "Land it"))
    assert (repository.path / "app.py").read_text() == "new"
    assert repository.uncommitted_paths() == []


@pytest.mark.slow
@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_landing_killed_at_any_git_command_can_be_repeated(merge, checkout, tmp_path, moment):
    checkout.write({"mine": "edited\n"})
    real_git, wrapper = shutil.which("git"), tmp_path / "bin/git"
    wrapper.parent.mkdir()
    wrapper.touch(mode=0o755)

    def doomed_landing(path):
        os.environ["PATH"] = f"{wrapper.parent}:{os.environ['PATH']}"
        land(Repository(path), "trunk", merge)

    for fatal in itertools.count(1):
        copy = Checkout(shutil.copytree(checkout.path, tmp_path / f"copy-{fatal}"))
        calls = tmp_path / f"calls-{fatal}"
        last_act = f'{real_git} "$@"' if moment == "after" else ":"
        wrapper.write_text(
            f"#!/bin/sh\necho >> {calls}\n"
            f'[ $(wc -l < {calls}) -eq {fatal} ] || exec {real_git} "$@"\n'
            f"{last_act}; kill -9 $PPID\n"
        )
        process = multiprocessing.get_context("fork").Process(
            target=doomed_landing, args=[copy.path]
        )
        process.start()
        process.join()

        land(Repository(copy.path), "trunk", merge)

        assert (copy.head, copy.git("status", "--short")) == (merge.commit, " M mine")
        copy.commit({"next": "no lock is left"})
        if process.exitcode != -signal.SIGKILL:
            break
    assert (process.exitcode, fatal > 10) == (0, True)
