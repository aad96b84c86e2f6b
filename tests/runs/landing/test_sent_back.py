"""A merge that conflicts or fails goes back to an agent, and then to a fresh review."""

import pytest

from runs.actions import follow_up_run
from runs.web.pages.run_page import RunPage
from tests.support.changes import changes_of, lines_in
from tests.support.model_server import call, say
from tests.support.runs import configure, one_step, path_of, review, work, write

pytestmark = pytest.mark.whole_runs

SHOP = {
    "prices.sh": "total() { echo 3; }\n",
    "test.sh": 'set -e; . ./prices.sh; for each in test_*.sh; do . "./$each"; done\n',
    "test_total.sh": "total\n",
}


def shell(command):
    return call("run_command", command=command)


def new_since_approval(owner, run):
    return lines_in(changes_of(owner, run).since_approval)


@pytest.fixture
def read(client, owner):
    client.force_login(owner)
    return lambda run: client.get(run.get_absolute_url()).text


def test_r2_two_changes_that_pass_alone_and_fail_together(propose, model, checkout, owner, read):
    checkout.commit(SHOP)
    configure(checkout, checks={"default": ["sh test.sh"]})
    first = propose("echo 'sum() { echo 3; }' > prices.sh; echo sum > test_total.sh")
    second = propose("echo total > test_receipt.sh; echo Receipts > NEWS")
    assert review(owner, first).status == "merged"
    asked = len(model.requests)
    model.script(write("test_receipt.sh", "sum\n"))

    review(owner, second)

    assert (second.status, checkout.head) == ("awaiting_review", first.landed_commit)
    assert "`sh test.sh` exited with 127" in model.requests[asked].last
    assert new_since_approval(owner, second) == {
        "test_receipt.sh": [("removed", "total"), ("added", "sum")]
    }
    whole = changes_of(owner, second).whole.listing.files
    assert [file.path for file in whole] == ["NEWS", "test_receipt.sh"]
    page = read(second)
    assert "failed the checks when merged with" in page
    assert "exit 127" in page

    assert review(owner, second).status == "merged"
    assert checkout.git("rev-parse", "@^", "@^{tree}").split() == [
        first.landed_commit,
        second.tree_hash,
    ]


def test_a_clean_merge_lands_on_its_approval_and_lists_both_trees(propose, checkout, owner, read):
    configure(checkout, checks={"default": ["test -f a", "echo '<b>'"]})
    run = propose("touch a")
    checkout.commit({"b": ""})

    review(owner, run)

    merged = checkout.git("rev-parse", "@^{tree}")
    assert [(p.kind, p.tree_hash, p.approver) for p in RunPage(owner, run).proofs] == [
        ("checks", run.tree_hash, None),
        ("rai", run.tree_hash, None),
        ("approval", run.tree_hash, owner),
        ("checks", merged, None),
    ]
    proofs = read(run).partition('id="proofs"')[2].partition("</section>")[0]
    own, _, together = proofs.partition("Merged with trunk")
    assert all(text in own for text in (run.tree_hash, "test -f a", "exit 0", f"by {owner}"))
    assert all(text in together for text in (merged, "test -f a", "&lt;b&gt;", "exit 0"))
    assert "<b>" not in proofs


@pytest.fixture
def paired(checkout):
    """A workflow whose named check set fails if both `a` and `b` exist."""
    configure(checkout, checks={"default": ["true"], "pair": ["! ls a b"]})
    flow = """
id: paired
name: Paired
start: write
nodes:
  - {id: write, type: prompt}
  - {id: pair, type: build_test, checks: pair}
  - {id: done, type: terminal}
edges: [{from: write, to: pair}, {from: pair, to: done, when: approved}]
"""
    checkout.write({".agentweaver/workflows/paired.yaml": flow})
    return "paired"


def test_a_named_set_is_still_owed_after_a_conflict(propose, checkout, owner, model, paired):
    run = propose("touch a; echo Ours > README.md", paired)
    moved = checkout.commit({"b": "", "README.md": "Theirs\n"})
    model.script(write("README.md", "Both\n"))

    review(owner, review(owner, run))

    assert (run.status, checkout.head) == ("awaiting_review", moved)
    assert run.proofs.filter(name="pair").last().result == "failed"


def test_a_named_set_that_passed_alone_must_pass_together(propose, checkout, owner, model, paired):
    run = propose("touch a", paired)
    moved = checkout.commit({"b": ""})

    review(owner, review(owner, run))  # The agent mends nothing, and the reviewer lets it by.
    assert (run.status, checkout.head) == ("awaiting_review", moved)

    model.script(shell("mv a c"))
    assert review(owner, review(owner, run)).status == "merged"
    assert (run.proofs.last().name, run.proofs.last().result) == ("pair", "passed")


def test_the_review_of_a_resolution_shows_only_the_resolution(
    propose, checkout, owner, model, read
):
    run = propose("echo Ours > README.md; echo Approved > a")
    checkout.commit({"README.md": "Theirs\n", "theirs": "Not the agent's\n"})
    model.script(write("README.md", "Theirs\nOurs\n"))

    review(owner, run)

    [(path, lines)] = new_since_approval(owner, run).items()
    assert path == "README.md"
    assert [(kind, text[:14]) for kind, text in lines] == [
        ("removed", "<<<<<<< target"),
        ("context", "Theirs"),
        ("removed", "======="),
        ("context", "Ours"),
        ("removed", ">>>>>>> change"),
    ]
    assert "In conflict: <code>README.md</code>" in read(run)


@pytest.mark.parametrize(
    "botch",
    [
        "true",
        "grep -v '^[<>]' README.md > x; mv x README.md",
        "cp README.md copy.md; echo Both > README.md",
        r"printf '<<<<<<< HEAD\nTheirs\n' > README.md",
    ],
)
def test_a_marker_goes_back_before_any_person_sees_it(propose, checkout, owner, model, botch):
    run = propose("echo Ours > README.md", one_step())
    checkout.commit({"README.md": "Theirs\n"})
    model.script(shell(botch), say("Resolved."), shell("rm -f copy.md; echo Both > README.md"))

    review(owner, run)

    scans = [step for step in path_of(run) if step.startswith(("landing:conf", "landing:rev"))]
    assert scans[1:] == [
        *("landing:conflicts:request-changes", "landing:conflicts:pass", "landing:review")
    ]
    assert (review(owner, run).status, checkout.read("README.md")) == ("merged", "Both\n")


@pytest.mark.parametrize("theirs", ["page", "page/index"])
def test_a_conflict_that_is_never_resolved_fails_by_name_and_so_does_its_follow_up(
    propose, checkout, owner, theirs
):
    checkout.git("config", "merge.conflictStyle", "diff3")
    run = propose("echo Ours > page")
    moved = checkout.commit({theirs: "Theirs\n"})

    assert review(owner, run).status_reason == "merge_conflict_unresolved"
    assert "not resolved in `page" in run.status_message
    assert work(follow_up_run(owner, run, "Go on.")).status_reason == "merge_conflict_unresolved"
    assert checkout.head == moved


def test_what_only_looks_like_a_marker_may_land(propose, checkout, owner, model):
    heading = "Changes\n=======\n"
    checkout.commit({"NEWS.rst": heading})
    run = propose("echo Ours >> NEWS.rst; echo '<<<<<<< HEAD' > fixture")
    checkout.commit({"NEWS.rst": f"{heading}Theirs\n"})
    model.script(write("NEWS.rst", f"{heading}Theirs\nOurs\n"))

    assert review(owner, review(owner, run)).status == "merged"
    assert checkout.read("fixture") == "<<<<<<< HEAD\n"


def test_an_old_approval_does_not_cover_undoing_the_targets_commits(
    propose, checkout, owner, model
):
    run = propose("echo Ours > README.md", one_step())
    approved = run.tree_hash
    moved = checkout.commit({"README.md": "Theirs\n", "theirs": "Kept\n"})
    model.script(shell("echo Ours > README.md; rm theirs"))

    review(owner, run)

    assert (run.status, run.tree_hash, checkout.head) == ("awaiting_review", approved, moved)
    assert new_since_approval(owner, run)["theirs"] == [("removed", "Kept")]


def test_a_conflict_without_markers_is_explained_and_reviewed(
    propose, checkout, owner, model, read
):
    run = propose("echo Ours > README.md", one_step())
    checkout.git("rm", "README.md")
    checkout.git("commit", "--message", "Drop it")
    asked = len(model.requests)

    review(owner, run)

    assert "CONFLICT (modify/delete): README.md deleted in target" in model.requests[asked].last
    assert run.status == "awaiting_review"
    assert "The agent changed nothing." in read(run)


def test_a_change_that_a_conflict_wipes_out_is_not_dropped_unseen(propose, checkout, owner, read):
    checkout.commit({"logo.png": "\0old"})
    run = propose(r"printf '\0ours' > logo.png", one_step())
    moved = checkout.commit({"logo.png": "\0theirs"})

    assert review(owner, run).status == "awaiting_review"
    assert "In conflict: <code>logo.png</code>" in read(run)
    assert review(owner, run, "request-changes", feedback="Keep ours.").status == "awaiting_review"
    assert (review(owner, run).status_reason, checkout.head) == ("no_changes", moved)


def test_an_underline_that_the_branch_gains_later_is_no_marker(propose, checkout, owner, model):
    body = "".join(f"{number}\n" for number in range(9))
    checkout.commit({"NEWS.rst": body})
    run = propose("echo Ours >> NEWS.rst; echo Ours > README.md", one_step())
    checkout.commit({"NEWS.rst": f"{body}Theirs\n"})
    model.script(write("NEWS.rst", f"{body}Theirs\nOurs\n"))
    review(owner, run)
    checkout.commit({"NEWS.rst": f"Changes\n=======\n{body}Theirs\n", "README.md": "Theirs\n"})
    model.script(write("README.md", "Both\n"))

    assert review(owner, review(owner, run)).status == "merged"
