"""A review is a conversation, and a place to make small edits."""

import pytest

from projects.refusals import Conflict, Refusal
from runs.actions import (
    ask_author,
    drop_file,
    edit_file,
    hand_back,
    review_run,
    steer_run,
    submit_edits,
    undo_edit,
)
from runs.actions.reviewing import text_to_edit
from runs.actions.taking_over import worktree_path
from runs.checks.reviews.replies import read_replies
from runs.engine.routing.required_gates import current_proofs
from runs.steps.performing import STEPS
from runs.web.pages.run_page import RunPage, steering_of
from runs.web.review.threads import threads_at
from tests.support.coordination import part, writes
from tests.support.model_server import call, calls, fail, say
from tests.support.runs import (
    configure,
    one_step,
    path_of,
    peer_reviewed,
    review,
    verdict,
    with_go_ahead,
    work,
    write,
)

pytestmark = pytest.mark.whole_runs

POEM = "".join(f"line {number}\n" for number in range(1, 21))


def on(path, line, text, side="new"):
    return {"path": path, "line": line, "side": side, "text": text}


def shown(checkout, run, path):
    return checkout.git("show", f"{run.head_commit}:{path}")


@pytest.fixture
def poem(start, model):
    model.script(write("poem.txt", POEM), say("Wrote it."))
    return work(start())


def test_the_author_answers_each_comment_in_its_report_at_no_further_call(poem, owner, model):
    answers = "## Comment 1\nNow louder.\n\n## Comment 2\nIt rhymes, so it stays."
    commit = "```commit\nAdd a poem\n```"
    model.script(
        write("poem.txt", "title\n\n" + POEM.replace("line 5\n", "LINE 5\n")),
        say(f"Reworked.\n\n{answers}\n\n{commit}"),
    )
    asked = len(model.requests)
    comments = [on("poem.txt", 5, "Louder"), on("poem.txt", 15, "Why this?")]

    review(owner, poem, "request-changes", comments=comments)

    assert "Comment 2, `poem.txt`, line 15: Why this?" in model.requests[asked].last
    assert "`## Comment 1`" in model.requests[asked].last
    assert len(model.requests) == asked + 3  # The author's two, and the safety check.
    assert [each.answer for each in poem.comments.all()] == [
        "Now louder.",
        "It rhymes, so it stays.",
    ]
    report = poem.steps.filter(kind="agent").last().output
    assert report.split() == f"Reworked. {commit}".split()
    places = threads_at(poem, *poem.diff_range)["poem.txt"]
    assert {place: threads[0].was for place, threads in places.items()} == {
        ("new", 7): "line 5",
        ("new", 17): None,
    }


def test_a_comment_that_the_report_leaves_out_is_put_to_the_author_again(poem, owner, model):
    model.script(write("poem.txt", "short\n"), say("Done.\n\n## Comment 1\nCut."), verdict("pass"))
    model.script(say("That line is gone."))

    comments = [on("poem.txt", 1, "Shorter"), on("poem.txt", 9, "And this?")]
    review(owner, poem, "request-changes", comments=comments)

    assert "And this?" in model.requests[-1].last
    assert "Shorter" not in model.requests[-1].last
    assert [each.answer for each in poem.comments.all()] == ["Cut.", "That line is gone."]
    assert poem.status == "awaiting_review"


def test_a_comment_beside_an_approval_costs_no_answer(poem, owner, model):
    review(owner, poem, comments=[on("poem.txt", 1, "Nice")])

    assert poem.status == "merged"
    assert not any("waits for your answer" in request.last for request in model.requests)


def test_a_question_is_answered_while_the_same_review_stays_open(poem, owner, model):
    request, steps, author = poem.pending_request(), path_of(poem), poem.steps.first().agent_name
    model.script(call("read_file", path="poem.txt"), say("Twenty felt right."))

    question = ask_author(owner, poem, "Why twenty?", path="poem.txt", line=20)
    assert poem.status == "awaiting_review"
    work(poem)

    question.refresh_from_db()
    assert (question.agent_name, question.answer) == (author, "Twenty felt right.")
    assert (poem.pending_request(), path_of(poem), poem.claimable_at) == (request, steps, None)
    assert poem.steps.last().agent_name == ""
    assert "Wrote it." in str(model.requests[-1].body["messages"])
    assert not {"write_file", "run_command"} & set(model.requests[-1].tools)
    assert review(owner, poem).status == "merged"


def test_the_author_knows_at_rework_what_it_answered(poem, owner, model):
    model.script(say("I could halve it."))
    ask_author(owner, poem, "Could it be shorter?")
    work(poem)
    asked = len(model.requests)

    review(owner, poem, "request-changes", feedback="Do that")

    assert "I could halve it." in model.requests[asked].last
    assert "may not be as you left them" not in model.requests[asked].last


def test_reviewers_hear_of_the_answers_the_hand_edits_and_the_note(start, model, owner):
    model.script(write("poem.txt", POEM))
    run = work(start(peer_reviewed()))
    model.script(say("I could halve it."))
    ask_author(owner, run, "Could it be shorter?")
    edit_file(owner, work(run), "poem.txt", "mine\n")
    asked = len(model.requests)

    steer_run(owner, run, "send", "Do that")
    work(run)

    author, *judges = (request.text for request in model.requests[asked:])
    assert "The person has more to say" in author
    assert "edited these files by hand" in author
    assert any("I could halve it." in text and "edited these files" in text for text in judges)
    assert any("Include my own edits" in text for text in judges)
    assert all("also told the author" in text and "withdrawn" not in text for text in judges)


@pytest.mark.parametrize("status", [401, 429, 500])
def test_a_model_that_fails_costs_the_answer_and_not_the_review(poem, owner, model, status):
    request = poem.pending_request()
    model.respond_with(lambda request: fail(status))

    question = ask_author(owner, poem, "Why?")
    work(poem)

    question.refresh_from_db()
    assert (question.answer, bool(question.failure)) == ("", True)
    assert (poem.pending_request(), poem.claimable_at) == (request, None)


def test_a_question_is_held_to_the_budget(poem, owner, model, checkout):
    configure(checkout, budget={"tokens_per_run": 1})
    asked = len(model.requests)

    question = ask_author(owner, poem, "Why?")
    work(poem)

    question.refresh_from_db()
    assert "budget" in question.failure
    assert (len(model.requests), poem.status) == (asked, "awaiting_review")


def test_a_question_leaves_the_persons_edits_in_the_worktree_alone(poem, owner, project):
    file = project.data_directory / "worktrees" / str(poem.pk) / "poem.txt"
    file.write_text("mine\n")

    ask_author(owner, poem, "Why?")
    work(poem)

    assert (file.read_text(), poem.status) == ("mine\n", "awaiting_review")


def test_a_verdict_that_overtakes_a_question_goes_through(poem, owner):
    ask_author(owner, poem, "Why?")

    assert review(owner, poem).status == "merged"


@pytest.mark.parametrize(
    ("asked", "code"),
    [
        ({"text": " "}, "question_required"),
        ({"text": "x" * 32_001}, "answer_too_long"),
        ({"text": "Why?", "line": 3}, "invalid_request"),
        ({"text": "Why?", "tree_hash": "0" * 40}, "stale_tree"),
    ],
)
def test_a_bad_question_is_refused(poem, owner, asked, code):
    with pytest.raises(Refusal) as refusal:
        ask_author(owner, poem, **asked)

    assert (refusal.value.code, poem.comments.count()) == (code, 0)


@pytest.mark.parametrize(
    ("text", "answers", "rest"),
    [
        ("Hi\r\n### comment #1:\r\nYes\r\n", {1: "Yes"}, "Hi"),
        ("## Comment 1\n```\n## Comment 2\n```\n", {1: "```\n## Comment 2\n```"}, ""),
        ("## Comment 1\nA\n### Why\nB\n## Tests\nRan", {1: "A\n### Why\nB"}, "## Tests\nRan"),
        ("## Comment 9\nNot asked", {}, "## Comment 9\nNot asked"),
        ("## Comment 1\n## Comment 2\nB", {2: "B"}, ""),
    ],
)
def test_answers_are_read_from_headings(text, answers, rest):
    assert read_replies(text, [1, 2]) == (answers, rest)


def test_steering_during_a_review_reaches_the_author(poem, owner, model, checkout):
    model.script(write("poem.txt", "haiku\n"))
    asked = len(model.requests)

    steer_run(owner, poem, "amend", "Make it a haiku")
    work(poem)

    assert str(model.requests[asked].body["messages"]).count("Make it a haiku") == 1
    assert (shown(checkout, poem, "poem.txt"), poem.status) == ("haiku", "awaiting_review")
    assert [agent for agent, _ in steering_of(poem)[0].heard] == [poem.steps.first().agent_name]


def test_steering_that_comes_during_a_gate_reaches_the_author_before_any_person(
    start, owner, model, checkout
):
    run = start()
    model.script(write("poem.txt", POEM), say("Wrote it."))
    safety = STEPS["rai"]

    def steered(context):
        if not run.steering.exists():
            steer_run(owner, run, "send", "Make it a haiku")
        return safety(context)

    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(STEPS, "rai", steered)
        work(run)

    assert run.steps.filter(kind="agent").count() == 2
    assert run.steps.filter(kind="human-review").count() == 1
    assert run.events.filter(type="agent.steered", step__kind="agent").count() == 1


def test_steering_just_after_an_approval_keeps_the_change_from_landing(poem, owner):
    review_run(owner, poem, "approved")
    steer_run(owner, poem, "redirect", "No, wait: prose")

    work(poem)

    assert poem.steps.filter(kind="agent").count() == 2
    assert (poem.status, poem.landed_commit) == ("awaiting_review", "")


def test_edits_and_drops_wait_for_the_review_to_end_and_void_its_proofs(
    start, model, owner, checkout
):
    model.script(
        calls(write("a.txt", "tpyo\n"), write("b.txt", "B\n"), write("README.md", "Gone\n"))
    )
    run = work(start())
    tree, asked = run.tree_hash, len(model.requests)

    edit_file(owner, run, "a.txt", "typo\r\n", tree_hash=tree)
    drop_file(owner, run, "README.md")
    drop_file(owner, run, "b.txt")
    undo_edit(owner, run, "b.txt")
    assert (work(run).tree_hash, run.status) == (tree, "awaiting_review")
    review(owner, run, "approved")

    assert (run.status, run.landed_commit) == ("awaiting_review", "")
    assert "approval" not in current_proofs(run)
    assert len(model.requests) == asked + 1  # The safety check, and no author.
    review(owner, run)
    assert (checkout.path / "a.txt").read_bytes() == b"typo\n"
    assert checkout.git("show", "--format=", "--name-only").split() == ["a.txt", "b.txt"]


def test_requested_changes_start_from_the_edits(poem, owner, model, checkout):
    edit_file(owner, poem, "poem.txt", "mine\n")
    model.script(write("more.txt", "More\n"))

    review(owner, poem, "request-changes", feedback="Add more")

    assert [shown(checkout, poem, name) for name in ("poem.txt", "more.txt")] == ["mine", "More"]


def test_dropping_a_renamed_file_brings_the_old_name_back(start, model, owner, checkout):
    model.script(calls(call("move_file", source="README.md", destination="X.md"), write("a", "a")))
    run = work(start())

    drop_file(owner, run, "X.md")
    submit_edits(owner, run)
    work(run)

    assert checkout.git("diff", "--name-only", *run.diff_range) == "a"


def test_an_edit_keeps_line_ends_and_mode(start, model, owner, checkout):
    checkout.write({"run.bat": "one\r\ntwo\r\n"})
    (checkout.path / "run.bat").chmod(0o755)
    checkout.git("add", "run.bat")
    checkout.git("commit", "-m", "Add a script")
    model.script(call("run_command", command="sed -i s/two/too/ run.bat"))
    run = work(start())

    edit_file(owner, run, "run.bat", "one\nthree\n")
    submit_edits(owner, run)
    review(owner, work(run))

    assert (checkout.path / "run.bat").read_bytes() == b"one\r\nthree\r\n"
    assert checkout.git("ls-files", "-s", "run.bat").startswith("100755")


@pytest.mark.parametrize("path", ["README.md", "../outside", ".git/config", ""])
def test_only_a_file_of_the_change_can_be_edited_or_dropped(poem, owner, path):
    for act in (lambda: edit_file(owner, poem, path, "x"), lambda: drop_file(owner, poem, path)):
        with pytest.raises(Refusal) as refusal:
            act()
        assert refusal.value.code == "file_not_changed"


@pytest.mark.parametrize(
    "command",
    [r"printf 'caf\351' > f", r"printf 'a\0b' > f", r"printf 'a\r\nb\n' > f", "ln -s README.md f"],
)
def test_a_file_that_a_browser_would_damage_is_not_edited_there(start, model, owner, command):
    model.script(call("run_command", command=command))
    run = work(start())

    with pytest.raises(Refusal, match="Take the run over"):
        edit_file(owner, run, "f", "x")


def test_edits_at_a_go_ahead_are_no_go_ahead(start, model, owner, checkout):
    model.script(write("plan.md", "Plan\n"))
    run = work(start(with_go_ahead()))

    edit_file(owner, run, "plan.md", "Better plan\n")
    submit_edits(owner, run)
    work(run)

    assert path_of(run) == ["plan", "ok", "ok"]
    assert shown(checkout, run, "plan.md") == "Better plan"


def test_the_reviewers_commit_message_lands(poem, owner, checkout):
    review(owner, poem, commit_message="Add verse\r\n\r\nIn my words.")

    assert checkout.git("log", "-1", "--format=%B").startswith("Add verse\n\nIn my words.\n\n")


def test_checking_edits_ends_in_a_review_though_that_tree_was_once_approved(start, model, owner):
    model.script(write("a.txt", "A\n"))
    run = work(start(one_step()))
    (worktree_path(run) / "notes.txt").write_text("Scratch\n")
    drop_file(owner, review(owner, run), "notes.txt")

    submit_edits(owner, run)

    assert work(run).status == "awaiting_review"


def test_no_edit_is_lost_to_a_later_one_or_to_a_drop(poem, owner, contributor):
    _, opened = text_to_edit(poem, "poem.txt")
    edit_file(contributor, poem, "poem.txt", "Theirs\n")

    for overwrite in (
        lambda: edit_file(owner, poem, "poem.txt", "Mine\n", replaces=opened),
        lambda: edit_file(contributor, poem, "poem.txt", "Another tab\n", replaces=opened),
        lambda: edit_file(owner, poem, "poem.txt", "Mine\n"),
        lambda: drop_file(owner, poem, "poem.txt"),
    ):
        with pytest.raises(Conflict) as refused:
            overwrite()
        assert refused.value.code == "file_already_edited"

    text, opened = text_to_edit(poem, "poem.txt")
    edit_file(owner, poem, "poem.txt", f"{text}Mine\n", replaces=opened)
    assert text_to_edit(poem, "poem.txt")[0] == "Theirs\nMine\n"


def test_a_thread_follows_its_file_through_a_rename(start, model, owner):
    model.script(write("a.py", "".join(f"v{n} = {n}\n" for n in range(20))))
    run = work(start())
    model.script(call("move_file", source="a.py", destination="values.py"))
    comment = {"path": "a.py", "line": 3, "side": "new", "text": "A better name?"}

    review(owner, run, "request-changes", comments=[comment])

    threads = threads_at(run, *run.diff_range)
    assert {path: list(places) for path, places in threads.items()} == {"values.py": [("new", 3)]}


def test_a_question_on_parts_waits_on_while_the_repository_is_away(
    coordinate, team, owner, checkout
):
    team.parts = [part("a"), part("b", "a")]
    team.does = {"Do a.": writes(a="A\n"), "Do b.": writes(b="B\n")}
    run = work(coordinate())
    ask_author(owner, run, "Why?", path="a.txt", line=1)
    checkout.path.rename(checkout.path.with_name("away"))

    assert work(run).status == "awaiting_review"
    assert run.comments.get().failure


@pytest.mark.parametrize("how", ["steering", "handing back", "a go-ahead"])
def test_only_a_verdict_on_the_files_narrows_the_next_review(start, model, owner, how):
    model.script(write("risky.py", "X\n"))
    run = work(start(with_go_ahead() if how == "a go-ahead" else ""))
    model.script(write("b.txt", "B\n"))

    if how == "steering":
        steer_run(owner, run, "send", "Add b")
    elif how == "handing back":
        hand_back(owner, run, "Add b")
    else:
        review(owner, run)

    shown = RunPage(owner, work(run)).changes.shown
    assert [each.file.path for each in shown.listing.page] == ["b.txt", "risky.py"]
