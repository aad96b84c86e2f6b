"""Submodules are filled from the user's own copies, and an edit inside one is never lost unsaid."""

import shutil

import pytest

from projects.refusals import Refusal
from runs.workspace.exports import Export
from tests.support.filters import add_submodule, use_lfs
from tests.support.repositories import Checkout

pytestmark = pytest.mark.whole_runs


@pytest.fixture
def library(checkout, worktree):
    library = add_submodule(checkout)
    worktree.restore(checkout.head)
    return library


def test_submodules_are_there_at_any_depth_with_their_lfs_files(
    checkout, worktree, agent, tmp_path
):
    outer = use_lfs(Checkout.create(tmp_path / "outer", {"outer.txt": ""}))
    add_submodule(outer, "inner")
    add_submodule(checkout, "vendor/outer", outer)
    theirs = Checkout(checkout.path / "vendor/outer")
    theirs.git("lfs", "install", "--local")
    theirs.git("lfs", "pull")
    theirs.write({"inner/lib.txt": "The user's uncommitted edit\n"})

    worktree.restore(checkout.head)
    Export(worktree, tmp_path / "export").write(checkout.head)

    for place in (agent, Checkout(tmp_path / "export")):
        assert place.read("vendor/outer/inner/lib.txt") == "Library\n"
        assert place.read("vendor/outer/art.psd") == "\0layers"
        assert place.git("status", "--short") == ""
    assert "vendor/outer/inner/lib.txt" in worktree.visible_files()
    assert worktree.snapshot("Nothing").commit == checkout.head


def test_a_submodule_follows_the_commit_and_goes_with_it(library, checkout, worktree, agent):
    first = checkout.head
    newer = library.commit({"lib.txt": "Newer\n"})
    Checkout(checkout.path / "lib").git("fetch")
    checkout.git("update-index", "--cacheinfo", f"160000,{newer},lib")
    checkout.git("commit", "--message", "Update the library")

    worktree.restore(checkout.head)
    assert agent.read("lib/lib.txt") == "Newer\n"
    worktree.restore(f"{first}^")
    assert not (agent.path / "lib").exists()


@pytest.mark.parametrize("name", ["lib/lib.txt", "lib/new.txt"])
def test_an_edit_inside_a_submodule_is_named(name, library, checkout, worktree, agent):
    agent.write({name: "Patched\n", "lib/__pycache__/a.pyc": "", "notes.txt": ""})

    with pytest.raises(Refusal, match=f"^`{name}` .* submodule"):
        worktree.snapshot("Work")

    assert checkout.git("diff", "--name-only", "HEAD", worktree.branch) == "notes.txt"
    worktree.restore(worktree.branch)
    assert agent.read("lib/lib.txt") == "Library\n"
    assert worktree.snapshot("Nothing").commit == checkout.git("rev-parse", worktree.branch)


def test_a_submodule_that_the_user_lacks_is_not_fetched(library, checkout, worktree, agent):
    checkout.git("submodule", "deinit", "lib")
    worktree.restore(checkout.head)
    assert list((agent.path / "lib").iterdir()) == []
    assert "lib" in worktree.visible_files()
    agent.write({"lib/new.txt": ""})
    with pytest.raises(Refusal, match=r"lib/new\.txt"):
        worktree.snapshot("Work")


def test_no_address_of_an_agents_is_fetched_from(library, worktree, agent, tmp_path):
    other = Checkout.create(tmp_path / "other", {"lib.txt": "The agent's choice\n"})
    agent.git("config", "--file", ".gitmodules", "submodule.lib.url", str(other.path))
    Export(worktree, tmp_path / "export").write(worktree.snapshot("Work").commit)
    assert (tmp_path / "export/lib/lib.txt").read_text() == "Library\n"


def test_a_submodule_is_never_filled_through_a_link(library, checkout, worktree, agent, tmp_path):
    Checkout(tmp_path / "outside").write({"lib.txt": "Theirs\n"})
    shutil.rmtree(agent.path / "lib")
    (agent.path / "lib").symlink_to(tmp_path / "outside")

    worktree.restore(checkout.head)

    assert (tmp_path / "outside/lib.txt").read_text() == "Theirs\n"
    assert agent.read("lib/lib.txt") == "Library\n"
