"""An awkward repository is taken through a run to its landing, or refused before any spend."""

import html
import os
import re
import shutil
import sys

import pytest

from projects.actions import create_first_commit, create_project
from projects.refusals import Refusal
from runs.actions import carry_on, start_run, start_warnings
from runs.models import Run
from runs.ops.health.relinking import relink
from runs.workspace.workspace import Workspace
from tests.runs.landing.repositories import AWKWARD, shell
from tests.support.model_server import call, say
from tests.support.repositories import Checkout
from tests.support.runs import agreeable, configure, review, work, write

pytestmark = pytest.mark.whole_runs

WARNINGS = {
    "g1_uncommitted_work": ["Uncommitted edits"],
    "hooks": ["Git hooks (pre-commit, commit-msg)"],
}
ODD_NAMES = [
    *("-rf", "with space ", "qu\"ote's", "tab\there", "new\nline", "back\\slash", "*", ":(top)x"),
    *("日本語/ファイル", "<img src=x>", "a#b?c=%20&d", "HEAD", "trunk", "x" * 255),
    *([] if sys.platform == "darwin" else [os.fsdecode(b"latin-\xe9")]),
]


@pytest.fixture
def adopt(site_admin, model):
    model.respond_with(agreeable)

    def adopt_checkout(checkout):
        folder = str(checkout.path)
        return create_project(site_admin, name="Notes", origin="local", working_directory=folder)

    return adopt_checkout


@pytest.fixture
def read(client, site_admin):
    def read_page(url):
        response = client.get(url)
        assert response.status_code == 200
        return response.text

    client.force_login(site_admin)
    return read_page


def commit_aside(checkout):
    """Move the branch as a teammate would, whatever the repository's hooks and identity."""
    checkout.write({"theirs.txt": "Theirs\r\n"})
    options = ["core.hooksPath=/dev/null", "user.name=Mate", "user.email=mate@example.com"]
    git = [part for option in options for part in ("-c", option)]
    checkout.git(*git, "add", "theirs.txt")
    checkout.git(*git, "commit", "--message", "Theirs", "theirs.txt")
    return checkout.head


def try_again(user, run):
    carry_on(user, run, run.pending_request().pk)
    return work(run)


def status(checkout):
    return checkout.git("status", "--porcelain", "-uall"), checkout.git("stash", "list")


@pytest.mark.parametrize("name", AWKWARD)
def test_a_run_lands_on_a_branch_that_moved(name, checkout, adopt, site_admin, model, read):
    checkout = AWKWARD[name](checkout)
    configure(checkout, checks={"default": ["grep Hello hello.txt", "git status"]})
    project = adopt(checkout)
    warnings = start_warnings(project)
    model.script(write("hello.txt", "Hello\n"))
    run = work(start_run(site_admin, project, "Add a café greeting"))
    assert run.status == "awaiting_review", run.status_message
    assert "hello.txt" in read(run.get_absolute_url())
    moved, before = commit_aside(checkout), status(checkout)

    review(site_admin, run)

    assert (run.status, run.landed_commit) == ("merged", checkout.head), run.status_message
    assert checkout.git("diff-tree", "-r", "--name-only", moved, "HEAD") == "hello.txt"
    assert checkout.git("log", "-1", "--encoding=UTF-8", "--format=%P %s") == f"{moved} {run.task}"
    assert run.proofs.last().tree_hash == checkout.git("rev-parse", "@^{tree}")
    assert (checkout.read("hello.txt"), status(checkout)) == ("Hello\n", before)
    assert not (checkout.path / "hook-ran").exists()
    assert not list((project.data_directory / "worktrees").iterdir())  # Case G4.
    assert not checkout.git("branch", "--list", "agentweaver/*")
    expected = WARNINGS.get(name, [])
    assert len(warnings) == len(expected), warnings
    assert all(map(str.startswith, warnings, expected))


def test_g7_an_lfs_file_that_a_run_moves_stays_whole(checkout, propose, owner):
    AWKWARD["g7_lfs"](checkout)

    run = review(owner, propose("mv art.psd moved.psd"))

    assert (run.status, checkout.git("status", "--short")) == ("merged", "")
    assert (checkout.path / "moved.psd").read_bytes() == b"\0layers"


def test_g2_a_branch_that_is_checked_out_nowhere_lands(in_review, checkout, owner):
    checkout.git("switch", "--create", "mine")

    run = review(owner, in_review)

    assert checkout.git("rev-parse", "trunk", "HEAD").split() == [
        run.landed_commit,
        run.base_commit,
    ]
    assert not (checkout.path / "hello.txt").exists()


def test_g3_an_empty_repository_lands_once_it_has_its_first_commit(
    tmp_path, adopt, site_admin, model
):
    checkout = Checkout.create(tmp_path / "empty", branch="develop")
    project = adopt(checkout)
    with pytest.raises(Refusal, match="Make a first commit"):
        start_run(site_admin, project, "Add a greeting")
    create_first_commit(site_admin, project)
    model.script(write("hello.txt", "Hello\n"))

    run = review(site_admin, work(start_run(site_admin, project, "Add a greeting")))

    assert (run.status, checkout.git("show", "develop:hello.txt")) == ("merged", "Hello")


def test_g5_g6_a_worktree_lost_before_the_merge_is_rebuilt_with_its_environment(
    propose, checkout, owner
):
    checkout.commit({".gitignore": ".env\ninstalled\n"})
    checkout.write({".env": "KEY=1\n"})
    checks = {"default": ["ls .env installed a"]}
    configure(checkout, copy=[".env"], setup=["touch installed"], checks=checks)
    run = propose("touch a")
    shutil.rmtree(Workspace(run.project, str(run.pk)).worktree.path)
    checkout.commit({"b": ""})

    assert review(owner, run).status == "merged"
    assert checkout.git("show", "--name-only", "--format=") == "a"
    assert run.proofs.last().tree_hash == checkout.git("rev-parse", "@^{tree}")


def test_a_branch_in_the_way_of_the_runs_own_is_refused_with_a_remedy(start, checkout):
    checkout.git("branch", "agentweaver")

    with pytest.raises(Refusal, match="git branch --move agentweaver"):
        start()


@pytest.mark.parametrize("operation", ["rebase", "merge", "cherry-pick"])
def test_a_run_works_through_an_unfinished_operation_and_lands_after_it(
    operation, checkout, propose, owner
):
    shell(checkout, "git switch -c side; echo a > README.md; git commit -am A; git switch trunk")
    checkout.commit({"README.md": "b\n"})
    shell(checkout, f"! git {operation} side")
    before = status(checkout)

    run = review(owner, propose("cp README.md copy.md"))

    assert f"A {operation} is in progress" in run.pending_request().message
    assert status(checkout) == before
    shell(checkout, f"echo c > README.md; git add .; GIT_EDITOR=true git {operation} --continue")
    assert try_again(owner, run).status == "merged"
    assert (checkout.read("README.md"), checkout.read("copy.md")) == ("c\n", "b\n")


def test_a_repository_adopted_in_mid_rebase_is_refused_with_a_remedy(checkout, adopt):
    checkout.commit({"a": ""})
    shell(checkout, "! git rebase --exec false HEAD~")

    with pytest.raises(Refusal, match=r"(?i)check out|switch"):
        adopt(checkout)


def test_line_ends_are_converted_as_git_would(checkout, start, model, owner):
    checkout.commit({"dos.txt": b"one\r\ntwo\r\n"})
    AWKWARD["autocrlf"](checkout)
    for path, old in (("README.md", "# Notes"), ("dos.txt", "one")):
        model.script(call("edit_file", path=path, old_text=old, new_text=f"{old}\nnew"))

    run = review(owner, work(start()))

    assert (run.status, checkout.git("status", "--short")) == ("merged", "")
    assert checkout.git("show", "--numstat", "--format=") == "1\t0\tREADME.md\n1\t0\tdos.txt"
    assert (checkout.path / "README.md").read_bytes() == b"# Notes\r\nnew\r\n"


def test_odd_names_are_reviewed_conflict_and_land(checkout, propose, owner, model, read):
    checkout.commit({"README.md": "", **{f"odd/{name}": "old\n" for name in ODD_NAMES}})
    fill = "find odd -type f -exec sh -c 'echo {} > \"$0\"' {{}} ';'".format
    run = propose(fill("ours"))
    page = read(run.get_absolute_url())
    on_demand = [html.unescape(url) for url in re.findall(r'hx-get="([^"]*\?path=[^"]*)"', page)]
    assert "<img src=x>" not in page
    assert "".join([page, *map(read, on_demand)]).count('class="diff-line added"') == len(ODD_NAMES)
    shell(checkout, f"{fill('theirs')}; git commit -am Theirs")
    model.script(say("Nothing to do."), call("run_command", command=fill("both")))

    review(owner, run)

    assert "In conflict" in read(run.get_absolute_url())
    assert run.proofs.get(kind="conflicts", result="failed").note.count("odd/") == len(ODD_NAMES)
    assert review(owner, run).status == "merged"
    assert {checkout.read(f"odd/{name}") for name in ODD_NAMES} == {"both\n"}
    assert checkout.git("status", "--short") == ""


def test_renames_deletions_modes_links_and_binaries_land(checkout, propose, owner, read):
    prose = "".join(f"line {number}\n" for number in range(20))
    files = {
        "old": prose,
        "gone": "x",
        "tool": "y",
        "logo": b"\0a",
        "swap/inner": "z",
        "plain": "p",
    }
    checkout.commit(files)
    run = propose(
        "mv old new; rm gone swap/inner; rmdir swap; echo file > swap; chmod +x tool;"
        "printf '\\0b' > logo; ln -s /etc/passwd outside; ln -sf new plain"
    )
    page = read(run.get_absolute_url())
    checkout.commit({"old": f"{prose}theirs\n"})

    assert review(owner, run).status == "merged"

    assert checkout.git("show", "--name-status", "--format=").splitlines() == [
        *("D\tgone", "M\tlogo", "R100\told\tnew", "A\toutside", "T\tplain"),
        *("A\tswap", "D\tswap/inner", "M\ttool"),
    ]
    assert checkout.read("plain") == f"{prose}theirs\n"
    assert os.access(checkout.path / "tool", os.X_OK)
    assert checkout.git("status", "--short") == ""
    assert "root:" not in page
    for said in ("renamed", "deleted", "binary", "now executable", "symbolic link"):
        assert said in page


@pytest.mark.slow
def test_the_review_of_a_50_mb_change_opens_and_it_lands(
    checkout, propose, owner, model, read, api
):
    run = propose(
        "yes 'a line of text that is fifty characters in length' | head -c 30000000 > lines.txt;"
        "head -c 10000000 /dev/zero | tr '\\0' x > one-line.js;"
        "mkdir many; head -c 12000000 lines.txt | split -b 6000 -a 3 - many/"
    )

    page = read(run.get_absolute_url())
    assert "2,002 files" in page
    assert len(page) < 1_000_000
    url = re.search(r'hx-get="([^"]*\?path=)', page)[1]
    for name in ("lines.txt", "one-line.js"):
        assert 10_000 < len(read(url + name)) < 3_000_000
    assert len(api(owner).get(f"/api/runs/{run.pk}").content) < 2_000_000
    assert max(len(str(request.body)) for request in model.requests) < 200_000
    assert review(owner, run).status == "merged"
    assert (checkout.path / "lines.txt").stat().st_size == 30_000_000


@pytest.mark.parametrize("moment", ["before its first step", "in its checks", "in review"])
def test_a_run_waits_for_a_moved_repository_and_goes_on_once_it_is_relinked(
    moment, checkout, start, model, site_admin, meanwhile, read
):
    moved = Checkout(checkout.path.with_name("moved"))

    def move():
        checkout.path.rename(moved.path)

    configure(checkout, checks={"default": ["test -f hello.txt"]})
    model.script(write("hello.txt", "Hello\n"))
    run = start()
    if moment == "before its first step":
        move()
    elif moment == "in its checks":
        meanwhile(move)
    if work(run).status == "awaiting_review":
        move()
        review(site_admin, run)

    assert (run.status, run.status_reason) == ("paused", "repository_missing")
    assert "Relink" in read(run.get_absolute_url())
    relink(site_admin, run.project, str(moved.path))
    if (run := work(Run.objects.get(pk=run.pk))).status == "awaiting_review":
        review(site_admin, run)
    assert (run.status, moved.read("hello.txt")) == ("merged", "Hello\n")
    assert [proof.result for proof in run.proofs.filter(kind="checks")] == ["passed"]
