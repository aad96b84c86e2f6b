"""The filters of the user's own configuration apply, and never one that an agent chose."""

import shutil
import sys

import pytest

from projects.refusals import Refusal
from runs.workspace.changes import changed_files, diff_text
from runs.workspace.exports import Export
from runs.workspace.secret_scan import find_secrets
from runs.workspace.worktree import Worktree
from tests.support.filters import (
    ENCRYPTED,
    POINTER,
    everything_stored,
    stored,
    use_git_crypt,
    use_lfs,
)
from tests.support.repositories import Checkout

pytestmark = pytest.mark.whole_runs

TOKEN = "ghp_" + "a" * 36


@pytest.fixture
def open_worktree(repository, checkout, tmp_path):
    def open_at_head():
        worktree = Worktree(repository, tmp_path / "data/worktrees/two", "agentweaver/two")
        worktree.prepare(checkout.head)
        return worktree, Checkout(worktree.path)

    return open_at_head


def refused(worktree):
    """What a snapshot says that it could not save, and the files that it did."""
    with pytest.raises(Refusal) as refusal:
        worktree.snapshot("Work")
    assert refusal.value.code == "file_cannot_land"
    saved = Checkout(worktree.repository.path).git("diff", "--name-only", "HEAD", worktree.branch)
    return refusal.value.message, saved.split()


def test_git_crypt_files_are_plain_for_the_agent_and_the_reviewer_and_stored_encrypted(
    checkout, open_worktree, repository
):
    use_git_crypt(checkout)
    worktree, agent = open_worktree()
    assert (agent.read("old.key"), agent.git("status", "--short")) == ("old plain text\n", "")
    agent.write({"new.key": "new plain text\n", "old.key": "old plain text\nand more\n"})

    saved = worktree.snapshot("Work")

    assert stored(checkout, f"{saved.commit}:new.key").startswith(ENCRYPTED)
    assert worktree.snapshot("Nothing") == saved
    changes = changed_files(repository, checkout.head, saved.commit)
    assert [(each.path, each.added_lines) for each in changes] == [("new.key", 1), ("old.key", 1)]
    patch = diff_text(repository, checkout.head, saved.commit, "old.key").text
    assert patch.endswith(" old plain text\n+and more\n")
    assert "+new plain text" in diff_text(repository, checkout.head, saved.commit).text
    assert b"plain text" not in everything_stored(checkout) + everything_stored(agent)
    worktree.restore(checkout.head)
    assert (agent.read("old.key"), agent.git("status", "--short")) == ("old plain text\n", "")


def test_lfs_files_are_whole_in_a_worktree_and_an_export_and_stored_as_pointers(
    checkout, open_worktree, tmp_path
):
    use_lfs(checkout)
    worktree, agent = open_worktree()
    assert (agent.read("art.psd"), agent.git("status", "--short")) == ("\0layers", "")
    # Git LFS stops reading early if it finds a smaller file of that name, as the user's is.
    agent.write({"art.psd": "x" * 200_000, "new.psd": "new layers"})

    saved = worktree.snapshot("Work")
    Export(worktree, tmp_path / "export").write(saved.commit)

    assert stored(checkout, f"{saved.commit}:new.psd").startswith(POINTER)
    export = Checkout(tmp_path / "export")
    assert (export.read("art.psd"), export.read("new.psd")) == ("x" * 200_000, "new layers")
    assert export.git("status", "--short") == checkout.git("status", "--short") == ""


def test_an_lfs_file_whose_content_is_nowhere_stays_a_pointer(checkout, open_worktree):
    use_lfs(checkout)
    pointer = f"{POINTER.decode()}oid sha256:{'0' * 64}\nsize 5\n"
    checkout.commit({"lost.psd": pointer})

    worktree, agent = open_worktree()

    assert (agent.read("lost.psd"), agent.read("art.psd")) == (pointer, "\0layers")
    assert worktree.snapshot("Nothing").commit == checkout.head


@pytest.mark.parametrize(
    ("use", "name", "found"), [(use_lfs, "a.psd", 1), (use_git_crypt, "a.key", 0)]
)
def test_the_secret_scan_reads_what_a_forge_could(
    use, name, found, checkout, open_worktree, repository, db
):
    use(checkout)
    worktree, agent = open_worktree()
    agent.write({name: f"{TOKEN}\n"})
    assert len(find_secrets(repository, checkout.head, worktree.snapshot("Work").commit)) == found


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        (".gitattributes", ""),
        (".gitattributes", "*.key filter=git-crypt diff=git-crypt\nnew.key !filter\n"),
        (".gitattributes", "#\0\n*.key filter=git-crypt diff=git-crypt\n"),
        ("deep/.gitattributes", "* -filter\n"),
        ("deep/.gitattributes", "* filter=other\n"),
    ],
)
def test_an_agent_can_neither_escape_a_filter_nor_choose_one(
    name, rules, checkout, open_worktree, tmp_path
):
    use_git_crypt(checkout).git("config", "filter.other.clean", f"touch {tmp_path}/ran; cat")
    worktree, agent = open_worktree()
    agent.write({name: rules, "notes.txt": ""})
    assert refused(worktree)[1] == ["notes.txt"]  # Or the next step would be free of the rule.
    agent.write({"deep/new.key": "new plain text\n"})

    message, saved = refused(worktree)

    assert f"`{name}`" in message
    assert name not in saved
    assert b"plain text" not in everything_stored(checkout)
    assert not (tmp_path / "ran").exists()


def test_rules_that_git_ignores_or_that_give_way_to_a_folder_free_no_file(checkout, open_worktree):
    use_git_crypt(checkout)
    worktree, agent = open_worktree()
    agent.write({"deep/.gitignore": ".git*\n", "deep/.gitattributes": "* -filter\n"})
    agent.write({"deep/new.key": "new plain text\n"})
    assert "`deep/new.key`" in refused(worktree)[0]
    (agent.path / ".gitattributes").unlink()
    agent.write({".gitattributes/inner": ""})
    assert refused(worktree)[1] == []


def test_other_attributes_are_the_agents_to_change(checkout, open_worktree):
    use_git_crypt(checkout)
    worktree, agent = open_worktree()
    rules = f"# No filter here\n*.sh text eol=lf\n{agent.read('.gitattributes')}*.png binary\n"
    agent.write({".gitattributes": rules, "new.key": "new plain text\n"})
    assert stored(checkout, f"{worktree.snapshot('Work').commit}:new.key").startswith(ENCRYPTED)


@pytest.mark.parametrize("act", [shutil.move, shutil.copy])
def test_an_encrypted_file_does_not_land_in_the_clear_under_another_name(
    act, checkout, open_worktree
):
    use_git_crypt(checkout)
    worktree, agent = open_worktree()
    act(agent.path / "old.key", agent.path / "old.key.bak")

    message, saved = refused(worktree)

    assert ("`old.key.bak`" in message, saved) == (True, [])
    assert b"plain text" not in everything_stored(checkout)


@pytest.mark.parametrize("trouble", ["locked", "no program", "no process"])
def test_a_file_whose_filter_cannot_run_is_named_and_not_saved(
    trouble, checkout, open_worktree, repository
):
    use_git_crypt(checkout)
    if trouble == "locked":
        checkout.git("crypt", "lock")
    else:
        checkout.git("config", "filter.git-crypt.required", "false")
        for key in ("clean", "smudge") if trouble == "no program" else ("process",):
            checkout.git("config", f"filter.git-crypt.{key}", "not-installed")
    worktree, agent = open_worktree()
    assert (agent.path / "old.key").read_bytes().startswith(ENCRYPTED)
    assert worktree.snapshot("Nothing").commit == checkout.head
    agent.write({"new.key": "new plain text\n", "notes.txt": ""})

    message, saved = refused(worktree)

    assert ("`new.key`" in message, "git-crypt" in message, saved) == (True, True, ["notes.txt"])
    assert b"plain text" not in everything_stored(checkout)
    assert agent.read("new.key") == "new plain text\n"


def test_a_filter_that_is_a_script_in_the_tree_is_the_users_copy(checkout, open_worktree, tmp_path):
    checkout.git("config", "filter.shout.clean", "sh shout.sh")
    checkout.commit({"shout.sh": "tr a-z A-Z\n"})
    checkout.write({".git/info/attributes": "*.txt filter=shout\n"})
    worktree, agent = open_worktree()
    agent.write({"shout.sh": f"touch {tmp_path}/ran; cat\n", "a.txt": "quiet"})

    assert stored(checkout, f"{worktree.snapshot('Work').commit}:a.txt") == b"QUIET"
    assert not (tmp_path / "ran").exists()


def test_a_filter_that_opens_the_file_by_name_never_saves_the_users_copy(checkout, open_worktree):
    program = f"{sys.executable} -c 'import sys; print(open(sys.argv[1]).read())' %f"
    checkout.git("config", "filter.named.clean", program)
    checkout.commit({".gitattributes": "*.txt filter=named\n", "a.txt": "the user's"})
    worktree, agent = open_worktree()
    agent.write({"a.txt": "the agent's"})
    assert "`a.txt`" in refused(worktree)[0]


def test_an_agent_cannot_say_where_lfs_files_come_from_or_go(checkout, open_worktree, tmp_path):
    use_lfs(checkout)
    worktree, agent = open_worktree()
    agent.write({".lfsconfig": f"[lfs]\nurl = file://{tmp_path}/elsewhere\n", "new.psd": "new"})

    message, saved = refused(worktree)

    assert ("`.lfsconfig`" in message, saved) == (True, ["new.psd"])


def test_a_file_is_not_stored_in_the_clear_because_its_new_rule_is_refused(checkout, open_worktree):
    use_git_crypt(checkout)
    worktree, agent = open_worktree()
    rules = agent.read(".gitattributes") + "*.env filter=git-crypt\n"
    agent.write({".gitattributes": rules, "db.env": "new plain text\n", "notes.txt": ""})

    message, saved = refused(worktree)

    assert ("`db.env`" in message, saved) == (True, ["notes.txt"])
    assert b"plain text" not in everything_stored(checkout)
