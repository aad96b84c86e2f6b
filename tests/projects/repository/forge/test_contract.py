"""Every method of the interface gives the same on the stand-in for GitHub and on a real Gitea."""

import time
from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from projects.repository.forge.errors import ForgeError, Unavailable
from projects.repository.forge.interface import File, Place, Pull
from projects.repository.forge.signing import signed
from tests.support.gitea_server import until
from tests.support.pull_requests import answer_in

pytestmark = pytest.mark.whole_runs

LONG_AGO = timezone.now() - timedelta(days=1)
LINES = "".join(f"{n}\n" for n in range(1, 21))


def next_second():
    """Forges tell the time in whole seconds."""
    time.sleep(1.02 - time.time() % 1)
    return timezone.now().replace(microsecond=0)


def is_recent(at):
    return timedelta(0) <= timezone.now() - at < timedelta(minutes=5)


def open_ours(ours, head, base="trunk", draft=False):
    return ours.open_pull(title="Ours", body="Why.", base=base, head=head, draft=draft)


def calm(*pulls):
    """Gitea reports a conflict for as long as it is checking, which it does when it likes."""
    return [replace(pull, may_conflict=False) for pull in pulls]


def between(ours, base, head):
    return sorted((pull.number, pull.state) for pull in ours.pulls_between(base, head))


def line_comments(ours, number):
    return [comment for review in ours.reviews(number) for comment in review.comments]


@pytest.fixture
def number(forge):
    """A pull request that changes line 10 of 20."""
    forge.commit({"a.txt": LINES})
    return forge.propose({"a.txt": LINES.replace("10\n", "ten\n")})


def test_verifying_and_refreshing_fill_the_connection_in(forge, ours):
    connection = ours.connection
    connection.login = connection.default_branch = connection.html_url = ""
    ours.refresh()
    assert (connection.default_branch, connection.html_url) == ("trunk", forge.page)
    ours.verify()
    ours.require_spare_requests()
    assert (connection.login, connection.address) == (forge.login, forge.address)
    assert (connection.repository, connection.clone_url) == (forge.repository, f"{forge.page}.git")


def test_only_those_who_can_push_may_write(forge, ours):
    forge.grant("reader", "read")
    logins = ["acme", "reviewer", forge.login, "reader", "stranger", "unknown", "", "..", "a/b"]
    assert [login for login in logins if ours.may_write(login)] == logins[:3]


def test_an_issue_is_read_with_its_comments(forge, ours):
    number = forge.open_issue("Crash", "At start. ☃")
    forge.label(number, "bug")
    forge.say(number, "Me too.", by="stranger")
    forge.say(number, "Fixed.")
    forge.close(number)

    item, comments = ours.item(number), ours.comments(number)
    assert (item.number, item.title, item.body) == (1, "Crash", "At start. ☃")
    assert (item.author, item.standing, item.labels) == ("stranger", "", ("bug",))
    assert (item.is_pull, item.is_open) == (False, False)
    assert is_recent(item.created_at)
    assert [(c.number, c.author, c.text, c.place) for c in comments] == [
        (1, "stranger", "Me too.", None),
        (1, "reviewer", "Fixed.", None),
    ]
    assert comments[0].url == f"{forge.page}/issues/1#issuecomment-{comments[0].id}"
    assert ours.comments(number, 1) == comments[:1]
    with pytest.raises(ForgeError) as refused:
        ours.item(2)
    assert refused.value.code == "github_item_not_found"


def test_a_pull_request_is_opened_read_and_edited(forge, ours):
    forge.commit({"a": "a\n"}, "work/on/it")
    head = forge.commit({"b": "b\n"}, "work/on/it")
    opened = open_ours(ours, "work/on/it")
    expected = Pull(
        number=1,
        url=f"{forge.page}/{'pull' if forge.kind == 'github' else 'pulls'}/1",
        title="Ours",
        body="Why.",
        state="open",
        is_draft=False,
        base="trunk",
        head="work/on/it",
        head_label="acme:work/on/it",
        head_commit=head,
        is_fork=False,
        may_conflict=False,
        merge_commit="",
    )
    assert calm(opened) == calm(ours.pull(1)) == [expected]
    assert (
        calm(*ours.open_pulls()) == calm(*ours.pulls_between("trunk", "work/on/it")) == [expected]
    )
    assert (ours.item(1).is_pull, ours.item(1).author) == (True, forge.login)
    assert (ours.commit_count(1), forge.bare.git("rev-parse", ours.pull_ref(1))) == (2, head)
    with pytest.raises(Unavailable, match="already exists"):
        open_ours(ours, "work/on/it")

    ours.edit_pull(opened, title="Better", body="")
    ours.post_comment(1, "Done.")
    assert calm(ours.pull(1)) == [replace(expected, title="Better", body="")]
    assert forge.comments_on(1) == [(forge.login, "Done.")]
    [comment] = ours.comments(1)
    assert comment.url == f"{expected.url}#issuecomment-{comment.id}"


def test_a_missing_branch_is_refused_for_good(ours):
    with pytest.raises(ForgeError) as refused:
        open_ours(ours, "missing")
    assert refused.value.code == "github_refused"


def test_a_draft_stays_one(forge, ours):
    forge.commit({"a": "a\n"}, "topic")
    draft = open_ours(ours, "topic", draft=True)
    # Gitea calls no draft mergeable, so only git can tell whether one conflicts.
    assert (draft.is_draft, draft.may_conflict) == (True, forge.kind == "gitea")
    mark = "WIP: " if forge.kind == "gitea" else ""
    for title in (draft.title, "Good", f"{mark}Better"):
        ours.edit_pull(ours.pull(1), title=title, body="New.")
        assert ours.pull(1).is_draft
    assert forge.texts(1) == (f"{mark}Better", "New.")


def test_a_conflict_is_reported(forge, ours, number):
    until(lambda: not ours.pull(number).may_conflict, "finding no conflict")
    forge.commit({"a.txt": LINES.replace("10\n", "X\n")})
    until(lambda: ours.pull(number).may_conflict, "finding a conflict")


@pytest.mark.parametrize(("base", "head"), [("trunk", "work/x"), ("release/1", "work/a+b#1%")])
def test_an_open_pull_request_is_found_behind_a_closed_one(forge, ours, base, head):
    for branch in ("release/1", head, "other"):
        forge.commit({"a": branch}, branch)
    assert between(ours, base, head) == []
    forge.close(open_ours(ours, head, base).number)
    assert between(ours, base, head) == [(1, "closed")]
    open_ours(ours, "other", base)
    open_ours(ours, head, base)
    assert between(ours, base, head) == [(1, "closed"), (3, "open")]
    assert between(ours, "other", head) == []


def test_a_merged_pull_request_is_found_after_its_branch_is_deleted(forge, ours):
    forge.commit({"a": "a\n"}, "work/x")
    head = forge.commit({"b": "b\n"}, "work/x")
    opened = open_ours(ours, "work/x")
    forge.merge(1)
    forge.delete_branch("work/x")

    merged = replace(opened, state="merged", merge_commit=forge.tip("trunk"), head_commit=head)
    assert calm(ours.pull(1)) == calm(merged)
    assert calm(*ours.pulls_between("trunk", "work/x")) == calm(merged)
    assert (ours.open_pulls(), ours.commit_count(1)) == ([], 2)


def test_a_forks_pull_request_is_not_taken_for_ours(forge, ours):
    number = forge.propose({"a": "a\n"}, from_fork=True)
    pull = ours.pull(number)
    assert (pull.is_fork, pull.head, pull.head_label) == (True, "topic", "stranger:topic")
    assert forge.bare.git("rev-parse", ours.pull_ref(number)) == pull.head_commit
    assert ours.pulls_between("trunk", "topic") == []


def test_open_pull_requests_come_by_their_last_change(forge, ours):
    first, second, third = (forge.propose({name: name}, name) for name in "abc")
    forge.close(third)
    next_second()
    forge.say(first, "Ready?")
    assert [pull.number for pull in ours.open_pulls()] == [first, second]


def test_files_come_with_their_patches(forge, ours):
    files = {"README.md": "# Journal\n", "a b/c.txt": "diff --git a/x b/x\n", "é.txt": "é\n"}
    number = forge.propose(files | {"logo.png": b"\0", 'q"': "++ b/é.txt\n"})
    assert sorted(ours.files(number, 10), key=lambda file: file.path) == [
        File("README.md", "modified", 1, 1, "@@ -1 +1 @@\n-# Notes\n+# Journal"),
        File("a b/c.txt", "added", 1, 0, "@@ -0,0 +1 @@\n+diff --git a/x b/x"),
        File("logo.png", "added", 0, 0, ""),
        File('q"', "added", 1, 0, "@@ -0,0 +1 @@\n+++ b/é.txt"),
        File("é.txt", "added", 1, 0, "@@ -0,0 +1 @@\n+é"),
    ]
    assert len(ours.files(number, 2)) == 2


def test_a_removed_file_comes_with_its_patch(forge, ours):
    number = forge.propose({"README.md": None})
    assert ours.files(number, 10) == [File("README.md", "removed", 0, 1, "@@ -1 +0,0 @@\n-# Notes")]


def test_reviews_come_with_their_comments_on_new_and_removed_lines(forge, ours, number):
    head = forge.commit({"b.txt": "b\n"}, "topic")
    comments = [("a.txt", 10, "New."), ("a.txt", -10, "Old."), ("a.txt", 12, "Beside.")]
    forge.review(number, "changes_requested", "No.", comments, by="acme")
    forge.review(number, "commented", "Hm.", by="stranger")

    first, second = ours.reviews(number)
    assert (first.author, first.state, first.text) == ("acme", "changes_requested", "No.")
    assert (second.author, second.state, second.comments) == ("stranger", "commented", [])
    assert is_recent(first.submitted_at)
    assert first.url.startswith(f"{ours.pull(number).url}#")
    assert [(c.place, c.text, c.excerpt.splitlines()[-1]) for c in first.comments] == [
        (Place("a.txt", 10), "New.", "+ten"),
        (Place("a.txt", 10, "old"), "Old.", "-10"),
        (Place("a.txt", 12), "Beside.", " 12"),
    ]
    assert {(c.number, c.author, c.commit) for c in first.comments} == {(number, "acme", head)}
    assert len({c.thread for c in first.comments}) == 3
    assert ours.comments(number) == ours.comments_made(LONG_AGO) == []


def test_a_dismissed_review_says_so_and_a_pending_one_is_left_out(forge, ours):
    forge.commit({"a": "a\n"}, "topic")
    number = open_ours(ours, "topic").number
    forge.dismiss(number, forge.review(number, "changes_requested", "No.", by="acme"))
    forge.review(number, "approved")
    for by in ("stranger", forge.login):
        forge.review(number, "pending", "Unfinished.", [("a", 1, "Hm.")], by=by)
    assert [(r.author, r.state, r.text, r.comments) for r in ours.reviews(number)] == [
        ("acme", "dismissed", "No.", []),
        ("reviewer", "approved", "", []),
    ]


def test_our_review_lands_on_its_lines_also_in_our_own_pull_request(forge, ours):
    head = forge.commit({"README.md": "# Journal\n"}, "topic")
    open_ours(ours, "topic")
    comments = [(Place("README.md", 1), "New."), (Place("README.md", 1, "old"), "Old.")]
    ours.post_review(1, head, "Two things.", comments)
    ours.post_review(1, head, "Nothing more.", [])

    assert forge.reviews_on(1) == [(forge.login, "Two things."), (forge.login, "Nothing more.")]
    assert [(c.place, c.text) for c in line_comments(ours, 1)] == comments
    assert {review.state for review in ours.reviews(1)} == {"commented"}


@pytest.mark.parametrize("later", ["", LINES.replace("10\n", "X\n"), "Short\n", LINES])
def test_a_reply_lands_in_its_thread_whatever_became_of_the_line(forge, ours, number, later):
    forge.review(number, "commented", comments=[("a.txt", 10, "New?"), ("a.txt", -10, "Old?")])
    forge.reply(number, "a.txt", 10, "Well?", by="stranger")
    if later:
        forge.commit({"a.txt": later, "b.txt": "b\n"}, "topic")
    new, old, answer = line_comments(ours, number)
    ours.post_reply(answer, "Yes.")
    ours.post_reply(old, "No.")

    assert [(*place, answer_in(text)) for *place, text in forge.line_comments_on(number)[3:]] == [
        (forge.login, "a.txt", 10, "Yes."),
        (forge.login, "a.txt", -10, "No."),
    ]
    threads = [comment.thread for comment in line_comments(ours, number)]
    assert threads == [new.thread, old.thread, new.thread, new.thread, old.thread]


def test_a_comments_line_is_counted_in_the_commit_that_it_names(forge, ours, number):
    forge.review(number, "commented", comments=[("a.txt", 10, "Why?")])
    for later in ("0\n" + LINES.replace("10\n", "ten\n"), LINES.replace("10\n", "X\n")):
        forge.commit({"a.txt": later}, "topic")
        [comment] = line_comments(ours, number)
        lines = forge.bare.git("show", f"{comment.commit}:a.txt").splitlines()
        assert lines[comment.place.line - 1] == "ten"


@pytest.mark.parametrize("comments", [[("a.txt", 10, "Private.")], []])
def test_a_review_that_the_tokens_user_has_begun_is_never_submitted(forge, ours, number, comments):
    forge.review(number, "commented", "Look.", [("a.txt", 10, "Why?")])
    forge.review(number, "pending", "Unfinished.", comments, by=forge.login)
    [comment] = line_comments(ours, number)
    with pytest.raises(ForgeError, match="review"):
        ours.post_review(number, forge.tip("topic"), signed("Ours.", "a"), [])
    with pytest.raises(ForgeError, match="review"):
        ours.post_reply(comment, signed("Ours.", "b"))
    assert forge.reviews_on(number) == [("reviewer", "Look.")]


def test_each_check_gives_its_latest_result(forge, ours):
    commit = forge.tip("trunk")
    assert ours.checks(commit) == []
    forge.report(commit, "failure", "lint", "Too long.")
    forge.report(commit, "failure", "tests")
    forge.report(commit, "success", "tests")
    forge.report(commit, "pending", "deploy")
    forge.report(commit, "error", "scan")

    checks = sorted(ours.checks(commit), key=lambda check: check.name)
    assert [(c.name, c.state, c.summary, ours.log_of(c)) for c in checks] == [
        ("deploy", "pending", "", ""),
        ("lint", "failed", "Too long.", ""),
        ("scan", "failed", "", ""),
        ("tests", "passed", "", ""),
    ]
    assert all(is_recent(check.updated_at) for check in checks)


def test_a_failed_job_has_its_log(forge, ours):
    forge.add_job("lint")
    forge.add_job("tests")
    commit = forge.commit({"a": "a\n"}, "topic")
    forge.fail_job(commit, "tests", "Running.\nFAILED test_é")
    forge.fail_job(commit, "lint", "Too long.")

    logs = {
        (check.name, check.state): [line.partition(" ")[2] for line in lines]
        for check in ours.checks(commit)
        if (lines := ours.log_of(check).splitlines())
    }
    assert logs == {
        (forge.check_name("lint"), "failed"): ["Too long."],
        (forge.check_name("tests"), "failed"): ["Running.", "FAILED test_é"],
    }


def test_whatever_is_done_to_an_item_shows_it_as_changed(forge, ours):
    said, labelled, closed, _ = (forge.open_issue(title) for title in "abcd")
    reviewed, pushed, merged = (forge.propose({name: name}, name) for name in "efg")
    forge.say(said, "Before.")
    since = next_second()
    assert ours.items_changed(since) == ours.comments_made(since) == []
    forge.say(said, "After.")
    forge.label(labelled, "bug")
    forge.close(closed)
    forge.review(reviewed, "commented", comments=[("e", 1, "Hm.")])
    forge.commit({"f": "again"}, "f")
    forge.merge(merged)

    changed = sorted(item.number for item in ours.items_changed(since))
    assert changed == [said, labelled, closed, reviewed, pushed, merged]
    forge.say(reviewed, "And?", by="stranger")
    assert sorted((c.number, c.author, c.text) for c in ours.comments_made(since)) == [
        (said, "reviewer", "After."),
        (reviewed, "stranger", "And?"),
    ]


def test_activity_is_named_as_webhooks_name_it(forge, ours):
    number = forge.propose({"a": "a\n"})
    forge.label(number, "old")
    since = next_second()
    forge.label(number, "bug")
    forge.say(number, "No event.")
    forge.unlabel(number, "bug")
    forge.close(number)
    forge.reopen(number)
    ours.edit_pull(ours.pull(number), title="Better", body="")
    forge.merge(number)

    assert [(a.action, a.actor, a.label) for a in ours.activity(number, since)] == [
        ("labeled", "reviewer", "bug"),
        ("unlabeled", "reviewer", "bug"),
        ("closed", "reviewer", ""),
        ("reopened", "reviewer", ""),
        ("edited", forge.login, ""),
        ("closed", "reviewer", ""),
    ]


def test_only_published_releases_count(forge, ours):
    forge.release("v1")
    since = next_second()
    forge.tag("v2")
    forge.release("v3", draft=True)
    forge.release("v4")
    assert [(each.tag, each.author) for each in ours.releases(since)] == [("v4", "reviewer")]
    assert [each.tag for each in ours.releases(LONG_AGO)] == ["v4", "v1"]


def test_long_lists_are_read_whole_and_once(forge, ours):
    page_size = 100 if forge.kind == "github" else 50
    names = [f"{n:03}" for n in range(page_size + 3)]
    number, commit = forge.propose(dict.fromkeys(names, "a\n")), forge.tip("topic")
    for name in names:
        forge.open_issue(name)
        forge.say(number, name)
        forge.review(number, "commented", name)
        forge.report(commit, "success", name)
        (forge.unlabel if int(name) % 2 else forge.label)(number, "bug")
    forge.review(number, "commented", "Last.", [(name, 1, name) for name in names])

    assert [comment.text for comment in ours.comments(number)] == names
    assert [review.text for review in ours.reviews(number)] == [*names, "Last."]
    assert [comment.text for comment in line_comments(ours, number)] == names
    assert [file.path for file in ours.files(number, 1000)] == names
    assert sorted(check.name for check in ours.checks(commit)) == names
    assert sorted(comment.text for comment in ours.comments_made(LONG_AGO)) == names
    assert sorted(item.title for item in ours.items_changed(LONG_AGO)) == [*names, "Topic"]
    assert len({each.id for each in ours.activity(number, LONG_AGO)}) == len(names)
