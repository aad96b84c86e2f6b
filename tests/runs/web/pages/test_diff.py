"""Which comparisons a run's page offers. Its files and lines are tested in ../diff/."""

import pytest

from runs.actions.retrying import follow_up_run
from tests.support.changes import changes_of, lines_in
from tests.support.model_server import say
from tests.support.runs import review, work, write

pytestmark = pytest.mark.whole_runs

TWO_REVIEWS = """
id: twice
name: Twice
start: write
nodes:
  - {id: write, type: prompt}
  - {id: review, type: check, gate_kind: human-review, branches: [approved]}
  - {id: notes, type: prompt}
  - {id: done, type: terminal}
edges:
  - {from: write, to: review}
  - {from: review, to: notes, when: approved}
  - {from: notes, to: done}
"""


def test_a_second_review_shows_what_is_new_and_offers_the_whole(
    start, model, checkout, owner, read
):
    checkout.write({".agentweaver/workflows/twice.yaml": TWO_REVIEWS})
    model.script(write("first.txt", "Approved line\n"), say("Done."))
    run = work(start("twice"))
    model.script(write("second.txt", "Later line\n"))
    page = read(review(owner, run))
    assert "Later line" in page
    assert "Approved line" not in page
    whole = changes_of(owner, run).whole.url
    assert whole in page
    assert "Approved line" in read(whole)


@pytest.fixture
def send_back(model):
    def request_changes(user, run, *calls):
        model.script(*calls, say("Done."))
        return review(user, run, "request-changes", feedback="Again")

    return request_changes


def test_each_person_is_offered_what_changed_since_their_own_last_review(
    in_review, send_back, owner, contributor, viewer, read
):
    assert changes_of(owner, in_review).since_my_review is None
    send_back(owner, in_review, write("second.txt", "Two\n"))
    run = send_back(contributor, in_review, write("third.txt", "Three\n"))

    assert list(lines_in(changes_of(owner, run).shown)) == ["second.txt", "third.txt"]
    assert list(lines_in(changes_of(contributor, run).shown)) == ["third.txt"]
    assert "Since my last review" in read(run)
    assert "Since my last review" not in read(run, viewer)


def test_a_review_of_the_same_files_says_so_and_opens_on_the_whole(
    in_review, send_back, owner, read
):
    run = send_back(owner, in_review)
    changes = changes_of(owner, run)
    assert changes.shown is changes.whole
    assert "No file has changed since then." in read(changes.since_my_review.url)


def test_a_follow_up_that_took_over_the_files_remembers_the_review(in_review, model, owner):
    declined = review(owner, in_review, "declined")
    assert changes_of(owner, declined).since_my_review is None
    model.script(write("hello.txt", "Good morning\n"), say("Done."))
    run = work(follow_up_run(owner, declined, "Warmer"))

    assert lines_in(changes_of(owner, run).since_my_review) == {
        "hello.txt": [("removed", "Hello"), ("added", "Good morning")]
    }


def test_a_follow_up_of_what_landed_has_had_no_review(in_review, model, owner):
    merged = review(owner, in_review)
    model.script(write("hello.txt", "Good morning\n"), say("Done."))
    assert changes_of(owner, work(follow_up_run(owner, merged, "Warmer"))).since_my_review is None


def test_the_targets_own_commits_are_left_out_of_what_is_new_to_me(
    in_review, send_back, model, checkout, owner, contributor
):
    run = send_back(contributor, in_review, write("clash.txt", "Ours\n"))
    checkout.commit({"clash.txt": "Theirs\n", "unrelated.txt": "Of the branch\n"})
    model.script(write("clash.txt", "Both\n"), say("Done."))
    assert review(owner, run).status == "awaiting_review"

    assert lines_in(changes_of(contributor, run).since_my_review) == {
        "clash.txt": [("removed", "Theirs"), ("added", "Both")]
    }
    assert [each.title for each in changes_of(owner, run).offered] == [
        *("Since my last review", "New since approval", "Whole change")
    ]
