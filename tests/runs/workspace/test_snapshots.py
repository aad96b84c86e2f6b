import os
import shutil

import pytest

from projects.refusals import Refusal
from runs.workspace.worktree import linked_worktrees
from tests.support.repositories import Checkout


@pytest.fixture
def save(worktree):
    """Snapshot, and give each file's mode by its name."""

    def save():
        entries = worktree.repository.git.records("ls-tree", "-rz", worktree.snapshot("Work").tree)
        return {entry.partition("\t")[2]: entry[:6] for entry in entries}

    return save


def test_an_unchanged_tree_makes_no_commit(worktree, checkout):
    (worktree.path / "README.md").touch()
    assert worktree.snapshot("Nothing").commit == checkout.head


def test_a_snapshot_moves_only_the_runs_branch(worktree, agent, checkout):
    base = checkout.head
    agent.write({"README.md": "# Votes\n"})
    saved = worktree.snapshot("Rename the notes")
    assert agent.git("log", "-1", "--format=%H %T %P %s") == (
        f"{saved.commit} {saved.tree} {base} Rename the notes"
    )
    assert (checkout.head, checkout.git("status", "--short")) == (base, "")


def test_deletions_modes_links_and_odd_names_are_saved(save, agent, checkout):
    checkout.git("config", "core.fileMode", "false")
    odd = ["-rf", "a b", "line\nbreak", 'quo"te', ":(top)x", "*", "日本語"]
    agent.write(dict.fromkeys([*odd, "tool"], ""))
    (agent.path / "tool").chmod(0o755)
    (agent.path / "link").symlink_to("../nowhere")
    (agent.path / "README.md").unlink()
    assert save() == {**dict.fromkeys(odd, "100644"), "tool": "100755", "link": "120000"}


def test_files_directories_and_links_can_take_each_others_place(save, agent):
    agent.write({"file": "", "folder/inner": "", "moved/inner": ""})
    save()
    (agent.path / "file").unlink()
    shutil.rmtree(agent.path / "folder")
    (agent.path / "moved").rename(agent.path / "there")
    (agent.path / "moved").symlink_to("there")
    agent.write({"file/inner": "", "folder": ""})
    assert save().keys() == {"README.md", "file/inner", "folder", "moved", "there/inner"}


def test_caches_stay_out_with_no_gitignore(save, agent):
    caches = [
        "src/__pycache__/a.pyc", ".pytest_cache/v", ".venv/bin/python", "web/node_modules/a/b.js",
        "src/a.egg-info/PKG-INFO", "env/pyvenv.cfg", "env/lib/a.py", "target/CACHEDIR.TAG",
        "target/debug/app",
    ]  # fmt: skip
    agent.write(dict.fromkeys([*caches, "src/a.py"], ""))
    assert save().keys() == {"README.md", "src/a.py"}


def test_a_cache_marker_does_not_hide_new_files_among_tracked_ones(save, agent):
    agent.write({"src/a.py": ""})
    save()
    agent.write({"src/CACHEDIR.TAG": "", "src/b.py": "", "pyvenv.cfg": ""})
    assert {"src/b.py", "pyvenv.cfg"} < save().keys()


def test_a_tracked_file_counts_even_where_it_would_be_ignored(worktree, agent, checkout):
    worktree.restore(checkout.commit({"node_modules/patched.js": "old"}))
    agent.write({"node_modules/patched.js": "new", ".gitignore": "*\n"})
    saved = worktree.snapshot("Patch")
    assert checkout.git("diff", "--name-only", "HEAD", saved.commit) == "node_modules/patched.js"


def test_nested_repositories_are_saved_as_files_and_their_filters_never_run(save, agent, tmp_path):
    nested = Checkout.create(agent.path / "app", {"a.txt": "1"})
    Checkout.create(agent.path / "app/deeper").write({"b.txt": ""})
    nested.git("config", "filter.x.clean", f"touch {tmp_path}/ran; cat")
    nested.write({"a.txt": "2", ".git/info/attributes": "* filter=x\n"})
    assert save().keys() == {"README.md", "app/a.txt", "app/deeper/b.txt"}
    assert not (tmp_path / "ran").exists()


def test_a_submodule_stays_as_it_was(worktree, save, checkout):
    checkout.git("update-index", "--add", "--cacheinfo", f"160000,{checkout.head},library")
    checkout.git("commit", "-m", "Add a submodule")
    worktree.restore(checkout.head)
    assert save() == {"README.md": "100644", "library": "160000"}


def test_scripts_in_the_tree_never_run_as_hooks_or_filters(worktree, agent, checkout, tmp_path):
    for key in ("filter.tidy.clean", "filter.tidy.smudge", "core.fsmonitor"):
        checkout.git("config", key, "hooks/post-index-change")
    checkout.git("config", "filter.tidy.required", "true")
    checkout.git("config", "core.hooksPath", "hooks")
    for name in ("hooks/post-index-change", "hooks/reference-transaction"):
        agent.write({name: f"#!/bin/sh\ntouch {tmp_path}/ran\n"})
        (agent.path / name).chmod(0o755)
    agent.write({".gitattributes": "* filter=tidy\n", "a.txt": "text"})

    with pytest.raises(Refusal, match="gitattributes"):
        worktree.snapshot("Work")
    (agent.path / "README.md").unlink()
    worktree.restore(worktree.branch)

    assert agent.read("README.md") == "# Notes\n"
    assert not (tmp_path / "ran").exists()


def test_a_replaced_git_file_is_ignored_and_repaired(worktree, agent):
    (agent.path / ".git").unlink()
    agent.git("init")
    agent.write({"a.txt": ""})
    assert (
        worktree.snapshot("Work").commit == worktree.repository.tip(worktree.branch) == agent.head
    )


def test_pipes_and_closed_permissions_do_not_stop_a_snapshot(save, agent):
    agent.write({"closed/file": ""})
    (agent.path / "README.md").unlink()
    for name in (".gitignore", ".gitattributes", "README.md"):
        os.mkfifo(agent.path / name)
    (agent.path / "closed/file").chmod(0)
    (agent.path / "closed").chmod(0)
    assert save().keys() == {"closed/file"}


def test_a_lock_left_by_a_killed_git_does_not_stop_a_snapshot(save, agent, worktree):
    (linked_worktrees(worktree.repository)[worktree.path] / "index.lock").touch()
    agent.write({"a.txt": ""})
    assert "a.txt" in save()


def test_a_vanished_worktree_is_not_saved_as_a_deletion_of_everything(worktree):
    shutil.rmtree(worktree.path)
    with pytest.raises(Refusal, match="is gone"):
        worktree.snapshot("Work")


def test_restoring_drops_artefacts_and_keeps_the_environment(worktree, agent):
    agent.write({".gitignore": "*.log\n", "src/a.py": "tested"})
    tested = worktree.snapshot("Work")
    agent.write({"later.py": ""})
    worktree.snapshot("Later")
    agent.write({"src/a.py": "formatted", ".gitignore": "*\n", "run.log": "", ".venv/python": ""})
    agent.write({"report/.gitignore": "*.html\n", "report/deep/index.html": ""})
    Checkout.create(agent.path / "fixture", {"a": ""})
    (agent.path / "README.md").unlink()

    worktree.restore(tested.commit)

    assert sorted(path.name for path in agent.path.iterdir()) == [
        ".git", ".gitignore", ".venv", "README.md", "run.log", "src",
    ]  # fmt: skip
    assert worktree.snapshot("Nothing") == tested


def test_restoring_never_writes_or_deletes_through_a_link(worktree, agent, checkout, tmp_path):
    agent.write({"src/a.py": "ours"})
    saved = worktree.snapshot("Work")
    outside = Checkout(tmp_path / "outside")
    outside.write({"a.py": "theirs"})
    for commit in (saved.commit, checkout.head):
        shutil.rmtree(agent.path / "src")
        (agent.path / "src").symlink_to(outside.path)
        worktree.restore(commit)
        assert outside.read("a.py") == "theirs"
        assert not (agent.path / "src").is_symlink()
