"""Undoing a landed run."""

from unittest.mock import Mock

import pytest

from projects.refusals import Refusal
from runs.actions import ask_author, cancel_run, follow_up_run, fork_run, retry_run
from runs.actions.reverting import revert_run
from runs.agents.remembering.description import message_notice, proposed_message
from runs.models import Run
from tests.runs.steps.test_pull_requests import Death, wake
from tests.support.model_server import say
from tests.support.runs import configure, one_step, path_of, review, work, write
from tests.workflows.sources import graph
from workflows.library.entries import Entry

pytestmark = pytest.mark.whole_runs


@pytest.fixture
def landed(in_review, owner):
    return review(owner, in_review)


@pytest.fixture
def undo(owner):
    return lambda run: review(owner, work(revert_run(owner, run)))


@pytest.fixture
def refused(owner):
    def code_of(run):
        count = Run.objects.count()
        with pytest.raises(Refusal) as refusal:
            revert_run(owner, run)
        assert Run.objects.count() == count
        return refusal.value.code

    return code_of


def files(checkout, revision="HEAD"):
    return [
        name for name in checkout.git("ls-tree", "--name-only", revision).split() if ".txt" in name
    ]


def test_git_makes_the_revert_which_is_checked_and_reviewed(landed, owner, checkout, model):
    tip, asked = checkout.commit({"later.txt": "Later\n"}), len(model.requests)
    configure(checkout, checks=["test ! -e hello.txt"])

    revert = work(revert_run(owner, landed))

    assert (revert.status, revert.reverts, checkout.head) == ("awaiting_review", landed, tip)
    assert path_of(revert) == ["landing:revert", "check:approved", "landing:rai:review", "review"]
    assert [request.tools for request in model.requests[asked:]] == [["submit_verdict"]]
    assert (revert.budget_id != landed.budget_id, message_notice(revert)) == (True, "")
    assert review(owner, revert).status == "merged"
    assert files(checkout) == ["later.txt"]
    assert checkout.git("log", "-1", "--format=%B") == (
        f'Revert "Add a greeting"\n\nThis reverts commit {landed.landed_commit}.\n\n'
        f"Agentweaver-Run: {revert.pk}"
    )


@pytest.mark.parametrize(
    ("history", "subject"),
    [
        (["feat: a", "fix(ui): b", "docs: c"], "revert: Add a greeting"),
        (['Revert "x"', "feat: a", "fix: b", "docs: c", "ci: d"], 'Revert "Add a greeting"'),
        (["revert: x", "Plain"], "revert: Add a greeting"),
        (["net: a", "usb: b", "mm: c"], 'Revert "Add a greeting"'),
    ],
)
def test_the_subject_follows_the_history(landed, owner, checkout, history, subject):
    for each in history:
        checkout.git("commit", "--allow-empty", "-m", each)
    assert revert_run(owner, landed).title == subject


def test_a_quoted_subject_closes_no_issue(start, model, owner):
    model.script(write("hello.txt", "Hello\n"))
    landed = review(owner, work(start(task="Fix #7")))
    assert revert_run(owner, landed).title == 'Revert "Refs #7"'


def test_an_agent_resolves_a_conflict_and_leaves_no_marker(landed, owner, checkout, model):
    checkout.commit({"a.txt": "One\n"})
    model.script(write("a.txt", "Two\n"))
    second = review(owner, work(follow_up_run(owner, landed, "Count")))
    checkout.commit({"a.txt": "Two\nThree\n"})
    asked = len(model.requests)
    model.script(say("Left."), write("a.txt", "One\nThree\n"), say("```commit\nMerge a\n```"))

    revert = work(revert_run(owner, second))

    assert "- `a.txt`" in model.requests[asked].last
    assert "landing:conflicts:request-changes" in path_of(revert)
    assert path_of(revert)[:2] == ["landing:revert:blocked", "adjust"]
    assert proposed_message(revert).startswith('Revert "Count"')
    assert message_notice(revert).startswith("An agent has changed the files")
    assert review(owner, revert).status == "merged"
    assert checkout.git("show", "HEAD:a.txt") == "One\nThree"


def test_changes_that_are_asked_for_go_to_an_agent(landed, owner, checkout, model):
    revert, asked = work(revert_run(owner, landed)), len(model.requests)
    model.script(write("note.txt", "Gone\n"))

    review(owner, review(owner, revert, "request-changes", feedback="Leave a note."))

    assert "Leave a note." in model.requests[asked].last
    assert (revert.status, files(checkout)) == ("merged", ["note.txt"])


def test_a_question_about_a_revert_is_answered_though_it_has_no_author(landed, owner, model):
    revert = work(revert_run(owner, landed))
    model.script(say("Nothing else reads it."))

    ask_author(owner, revert, "Is this safe?")

    assert work(revert).comments.get().answer == "Nothing else reads it."


def test_a_conflict_in_the_merge_queue_goes_to_an_agent(landed, owner, checkout, model):
    revert = work(revert_run(owner, landed))
    checkout.commit({"hello.txt": "Hello again\n"})
    model.script(write("hello.txt", "again\n"))

    assert review(owner, revert).status == "awaiting_review"
    assert review(owner, revert).status == "merged"
    assert checkout.git("log", "-1", "--format=%s") == 'Revert "Add a greeting"'


def test_a_worker_that_dies_in_the_revert_costs_nothing(landed, owner, checkout, monkeypatch):
    revert = revert_run(owner, landed)
    with monkeypatch.context() as dying:
        dying.setattr("runs.steps.reverting.undoing.Result", Mock(side_effect=Death))
        with pytest.raises(Death):
            work(revert)

    assert path_of(wake(revert))[:2] == ["landing:revert", "check:approved"]
    assert (review(owner, revert).status, files(checkout)) == ("merged", [])


def test_a_run_is_reverted_once(landed, owner, refused):
    revert = revert_run(owner, landed)
    assert refused(landed) == "revert_in_progress"
    review(owner, work(revert))
    assert refused(landed) == "already_reverted"


def test_a_revert_by_hand_counts(landed, checkout, refused):
    checkout.git("revert", "--no-edit", "HEAD")
    assert refused(landed) == "already_reverted"


def test_a_revert_can_be_reverted_or_dropped_and_made_again(landed, undo, checkout):
    again = undo(undo(landed))
    assert (again.title, files(checkout)) == ('Reapply "Add a greeting"', ["hello.txt"])
    undo(landed)
    checkout.git("reset", "--hard", "HEAD^")
    assert (undo(landed).status, files(checkout)) == ("merged", [])


def test_only_what_has_landed_is_reverted(in_review, owner, refused):
    assert refused(in_review) == "run_not_revertible"
    assert refused(review(owner, in_review, "declined")) == "run_not_revertible"


def test_a_follow_up_that_landed_nothing_does_not_revert_its_run(landed, owner, refused):
    assert refused(work(follow_up_run(owner, landed, "Why?"))) == "run_not_revertible"


def test_a_dropped_commit_is_refused_and_a_rewritten_one_is_found(landed, checkout, refused, undo):
    checkout.git("reset", "--hard", "HEAD^")
    assert refused(landed) == "commit_not_on_branch"
    checkout.commit({"later.txt": "Later\n"})
    checkout.git("cherry-pick", landed.landed_commit)
    rewritten = checkout.head

    assert undo(landed).task.endswith(f"This reverts commit {rewritten}.")
    assert files(checkout) == ["later.txt"]


def test_a_commit_that_holds_another_runs_work_is_refused(landed, checkout, refused):
    message = checkout.git("log", "-1", "--format=%B")
    checkout.git("commit", "--amend", "-m", f"{message}\n\nMore\n\nAgentweaver-Run: another")
    assert refused(landed) == "commit_not_on_branch"


def test_every_commit_of_a_run_is_undone(start, model, owner, checkout, undo):
    nodes = {"one": "prompt", "land": "merge", "two": "prompt", "done": "terminal"}
    twice = graph(nodes, "one>land land>two:merged land>one:blocked two>done")
    model.script(write("a.txt", "A\n"))
    run = work(start(Entry.from_text(twice, "twice.yaml")))
    model.script(write("b.txt", "B\n"), write("a.txt", "AA\n"))
    review(owner, run)
    checkout.commit({"between.txt": "Mine\n"})
    review(owner, run)

    assert undo(run).task.count("This reverts commit") == 2
    assert files(checkout) == ["between.txt"]


def test_it_goes_to_the_branch_that_the_change_went_to(
    start, model, owner, checkout, undo, refused
):
    checkout.git("branch", "release")
    model.script(write("hello.txt", "Hello\n"))
    run, head = review(owner, work(start(one_step(base_branch="release")))), checkout.head

    assert (undo(run).status, files(checkout, "release"), checkout.head) == ("merged", [], head)
    checkout.git("branch", "-D", "release")
    assert refused(run) == "commit_not_on_branch"


def test_a_retry_reverts_afresh_unless_another_has(landed, owner, checkout):
    first = revert_run(owner, landed)
    cancel_run(owner, first)
    second = review(owner, work(retry_run(owner, work(first))), "declined")
    checkout.commit({"later.txt": "Later\n"})
    assert review(owner, work(revert_run(owner, landed))).status == "merged"

    third = work(retry_run(owner, second))

    assert second.steps.first().output.startswith("Reverted")
    assert (third.reverts, third.status, third.status_reason) == (
        landed,
        "failed",
        "already_reverted",
    )


def test_a_fork_is_a_revert_too(landed, owner, checkout):
    declined = review(owner, work(revert_run(owner, landed)), "declined")
    fork = review(owner, work(fork_run(owner, declined.steps.get(kind="human-review"))))
    assert (fork.reverts, fork.status, files(checkout)) == (landed, "merged", [])
    assert checkout.git("log", "-1", "--format=%s") == 'Revert "Add a greeting"'


def test_a_follow_up_lands_the_revert_that_it_took_over(landed, owner, checkout, model, refused):
    declined = review(owner, work(revert_run(owner, landed)), "declined")
    model.script(write("note.txt", "Gone\n"))

    following = review(owner, work(follow_up_run(owner, declined, "Leave a note")))

    assert proposed_message(following) == f"{declined.task}\n\nLeave a note"
    assert (files(checkout), refused(landed)) == (["note.txt"], "already_reverted")


def test_a_follow_up_to_a_landed_revert_is_ordinary_work(landed, owner, checkout, model, undo):
    revert = undo(landed)
    model.script(write("note.txt", "Gone\n"))

    following = review(owner, work(follow_up_run(owner, revert, "Leave a note")))

    assert (following.reverts, path_of(following)[0]) == (None, "adjust")
    assert checkout.git("log", "-1", "--format=%s") == "Leave a note"


def merge_on_github(github, how):
    """Someone adds a commit to the last pull request, and merges it."""
    pull, git = github.pulls[-1], github.bare.git
    git("config", "user.name", "Someone")
    git("config", "user.email", "someone@example.com")
    base = github.tip("trunk")
    head = github.commit({f"theirs-{pull['number']}.txt": "Theirs\n"}, pull["head"]["ref"])
    parents = ["-p", base, *(["-p", head] if how == "merge" else [])]
    commit = (
        head if how == "rebase" else git("commit-tree", f"{head}^{{tree}}", *parents, "-m", "Pull")
    )
    git("update-ref", "refs/heads/trunk", commit)
    pull.update(
        state="closed", merged_at="2026-01-01T00:00:00Z", merge_commit_sha=commit, commits=2
    )


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_a_merged_pull_request_is_undone_by_another(connected, landed, github, undo, refused, how):
    assert refused(landed) == "pull_request_not_merged"
    merge_on_github(github, how)
    github.commit({"later.txt": "Later\n"})

    revert = undo(landed)

    assert (revert.status_reason, refused(landed)) == ("pull_request_opened", "revert_in_progress")
    assert github.pulls[1]["title"] == f'Revert "{"Pull" if how == "squash" else landed.title}"'
    assert files(github.bare, revert.worktree_branch) == ["later.txt"]
    merge_on_github(github, how)
    assert refused(landed) == "already_reverted"


def test_a_closed_pull_request_undoes_nothing(connected, landed, github, undo):
    merge_on_github(github, "squash")
    undo(landed)
    github.pulls[1]["state"] = "closed"
    assert undo(landed).status_reason == "pull_request_opened"


def test_a_pull_request_is_the_last_runs_that_pushed_to_it(
    connected, landed, owner, model, refused
):
    model.script(write("bye.txt", "Bye\n"))
    review(owner, work(follow_up_run(owner, landed, "Say goodbye")))
    assert refused(landed) == "pull_request_taken_over"
