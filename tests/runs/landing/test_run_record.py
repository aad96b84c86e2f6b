"""A project may have a record of each run ship with its change."""

import json

import pytest

from projects.llm.prompts import as_data
from projects.refusals import Refusal
from runs.actions import follow_up_run, review_run
from runs.actions.reverting import revert_run
from runs.steps import merge
from tests.runs.steps.test_pull_requests import Death, chain, pr, wake
from tests.support.model_server import say
from tests.support.pull_requests import files, finish, look, see_through
from tests.support.runs import configure, one_step, review, work, write

pytestmark = pytest.mark.whole_runs


def path(run):
    return f".agentweaver/history/{run.pk}.json"


def warnings(run):
    return [event.payload["message"] for event in run.events.filter(type="run.warning")]


@pytest.fixture
def proposed(start, checkout, model):
    def to_review(task="Add a greeting", workflow=None):
        configure(checkout, checks=["test ! -e /nowhere"], run_records=True)
        model.script(write("hello.txt", "Hello\n"), say("Done."))
        return work(start(workflow or one_step(), task))

    return to_review


def test_it_is_all_that_is_added_to_the_checked_tree(proposed, checkout, owner):
    secrets = f"ghp_{'a1' * 18} at https://bot:hunter2@example.org/home/x"
    run = proposed(f"See {checkout.path}/a.py and /Users/x/log.txt for /api/items. Use {secrets}")
    checkout.commit({"other.txt": "Moved"})

    assert review(owner, run).status == "merged"

    record = json.loads((checkout.path / path(run)).read_text())
    merged = run.proofs.filter(kind="checks").last().tree_hash
    assert checkout.git("diff", "--name-only", merged, "HEAD").split() == [path(run)]
    assert record["task"] == (
        "See a.py and [path] for /api/items. Use [redacted: secrets] at https://example.org/home/x"
    )
    assert [(each["kind"], each["result"], each["tree"]) for each in record["proofs"]] == [
        *((kind, "passed", run.tree_hash) for kind in ("checks", "rai", "approval")),
        ("checks", "passed", merged),
    ]
    [approval] = record["approvals"]
    assert (approval["by"], approval["tree"]) == (owner.username, run.tree_hash)
    assert [each["step"] for each in record["steps"]] == [s.label for s in run.steps.all()[:4]]
    assert "/nowhere" not in str(record)


def test_there_is_none_by_default_and_no_agent_writes_one(start, model, checkout, owner):
    model.script(write(".agentweaver/history/a.json", "{}"), write("a.txt", "a"))

    review(owner, work(start(one_step())))

    assert checkout.git("diff", "--name-only", "HEAD^", "HEAD").split() == ["a.txt"]


def test_a_crash_after_landing_writes_no_second_one(proposed, checkout, owner, monkeypatch):
    run, land = proposed(), merge.land

    def land_and_die(*arguments):
        land(*arguments)
        raise Death

    monkeypatch.setattr(merge, "land", land_and_die)
    review_run(owner, run, "approved")
    with pytest.raises(Death):
        work(run)
    landed = checkout.head

    assert (wake(run).status, run.landed_commit, checkout.head) == ("merged", landed, landed)
    assert (checkout.path / path(run)).exists()


def test_a_revert_keeps_it_and_adds_its_own(proposed, checkout, owner):
    run = review(owner, proposed())
    checkout.commit({path(run): "Edited since."})

    revert = review(owner, work(revert_run(owner, run)))

    changed = checkout.git("diff", "--name-status", "HEAD^", "HEAD").split()
    assert changed == ["A", path(revert), "D", "hello.txt"]
    assert json.loads((checkout.path / path(revert)).read_text())["reverts"] == str(run.pk)
    checkout.commit({"hello.txt": "Hello\n"})
    with pytest.raises(Refusal, match="Later commits have undone all"):
        revert_run(owner, revert)


@pytest.mark.parametrize(
    "obstacle", [{".agentweaver/history": "Mine"}, {".gitattributes": "*.json filter=git-crypt"}]
)
def test_it_is_left_out_where_it_would_do_harm(proposed, checkout, owner, obstacle):
    checkout.commit(obstacle)

    run = review(owner, proposed())

    assert checkout.git("diff", "--name-only", "HEAD^", "HEAD").split() == ["hello.txt"]
    assert "The run's record was left out" in warnings(run)[-1]


def test_a_pull_request_gets_one_for_each_run(connected, proposed, github, model, owner):
    run = proposed(workflow=chain(pr(), {"id": "more", "type": "prompt"}, pr(id="again")))
    model.script(write("more.txt", "More\n"), say("Done."))
    finish(owner, run)
    model.script(write("last.txt", "Last\n"), say("Done."))
    follow_up = finish(owner, follow_up_run(owner, run, "Add the last"))

    pushed = files(github, run.worktree_branch)
    assert {name for name in pushed if "history" in name} == {path(run), path(follow_up)}
    assert {"hello.txt", "more.txt", "last.txt"} <= {*pushed}
    record = json.loads(github.bare.git("show", f"{run.worktree_branch}:{path(run)}"))
    assert len(record["approvals"]) == 2
    assert (len(github.pulls), warnings(run), warnings(follow_up)) == (1, [], [])


def test_a_round_keeps_every_record_and_reviews_none(
    connected, proposed, github, project, checkout, model, owner
):
    run = finish(owner, proposed())
    elsewhere = ".agentweaver/history/other.json"
    github.commit({"hello.txt": "Good day\n", elsewhere: "{}"})
    model.script(write("hello.txt", "Both\n"), say("Done."))

    resolving = see_through(owner, look(project))

    assert checkout.git("diff", "--name-only", *resolving.diff_range).split() == ["hello.txt"]
    records = {name for name in files(github, run.worktree_branch) if "history" in name}
    assert records == {path(run), path(resolving), elsewhere}


def test_what_a_sender_gave_is_not_published(proposed, checkout, owner):
    payload = as_data('{"customer": "Card 4242", "session": "hunter2"}', "untrusted: payload")

    run = review(owner, proposed(f"Triage it.\n\n{payload}\n\nThen stop."))

    record = json.loads((checkout.path / path(run)).read_text())
    assert record["task"] == "Triage it.\n\n[data]\n\nThen stop."
    assert "hunter2" not in checkout.git("log", "-1")
