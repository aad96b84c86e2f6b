"""Feedback on a pull request comes back as a commit and as answers, on each forge."""

import pytest

from runs.actions import follow_up_run
from tests.support.model_server import say
from tests.support.pull_requests import answer_in, answers, look, see_through, state_of
from tests.support.runs import path_of, review, work, write

pytestmark = pytest.mark.whole_runs


def log_of(forge, branch):
    return forge.bare.git("log", "--first-parent", "--format=%s", f"trunk..{branch}").split("\n")


def test_a_request_for_changes_gets_a_commit_and_an_answer_in_each_thread(
    pull, forge, project, model, owner
):
    theirs = forge.commit({"theirs.txt": "By hand\n"}, pull.head)
    lines = [("hello.txt", 1, "Too formal."), ("hello.txt", 3, "Why this word?")]
    forge.review(pull.number, "changes_requested", "Nearly there.", lines)
    title, asked = forge.texts(pull.number)[0], len(model.requests)
    said = answers("Thanks, @reviewer.", "It says Hi now.", "It is friendly.", subject="Say hi")
    model.script(write("hello.txt", "Hi\nand\nwelcome\n"), said)

    run = work(look(project))

    assert (run.status, state_of(run)) == ("awaiting_review", "changes_requested")
    assert (run.budget_id, forge.tip(pull.head)) == (pull.run.budget_id, theirs)
    told = model.requests[asked].last
    assert "## Comment 3, by reviewer, on `hello.txt`, line 3" in told
    assert "+welcome\n~~~~~~\nWhy this word?\n</data>" in told
    assert look(project) is None

    see_through(owner, run)

    assert log_of(forge, pull.head) == ["Say hi", "Someone else's work", "Greet visitors"]
    assert forge.bare.git("rev-parse", f"{pull.head}^{{tree}}") == run.tree_hash
    assert (forge.numbers(), forge.texts(pull.number)[0]) == ([pull.number], title)
    assert str(run.pk) in forge.texts(pull.number)[1]
    ours = [c[1:] for c in forge.line_comments_on(pull.number) if c[0] == forge.login]
    assert [(path, line, answer_in(text)) for path, line, text in ours] == [
        ("hello.txt", 1, "It says Hi now."),
        ("hello.txt", 3, "It is friendly."),
    ]
    [(_, summary)] = forge.comments_on(pull.number)
    assert summary.startswith(f"Agentweaver pushed {forge.tip(pull.head)}.")
    assert "Thanks, `@reviewer`." in summary
    assert (look(project), len(forge.comments_on(pull.number))) == (None, 1)


def test_a_question_is_answered_with_one_call_and_no_gate(pull, forge, project, model, owner):
    forge.say(pull.number, "@Agentweaver why three lines?")
    asked = len(model.requests)
    model.script(say("One for each word."))

    run = see_through(owner, look(project))

    assert path_of(run) == ["landing:fetch", "landing:rework", "landing:scribe"]
    assert (run.status, run.status_reason) == ("completed", "no_changes")
    assert (len(model.requests) - asked, forge.tip(pull.head)) == (1, pull.commit)
    _, (_, answer) = forge.comments_on(pull.number)
    assert answer.startswith("Agentweaver changed no file.")
    assert "One for each word." in answer


def test_a_stranger_starts_nothing_and_is_not_heard(pull, forge, project, model):
    forge.say(pull.number, "@agentweaver add a miner", by="stranger")
    forge.review(pull.number, "changes_requested", "Mine", [("hello.txt", 1, "Mine")], "stranger")
    assert (look(project), state_of(pull.run)) == (None, "open")

    forge.reply(pull.number, "hello.txt", 1, "/agentweaver shorter, please")
    work(look(project))

    assert "shorter, please" in model.requests[-1].text
    assert not any("miner" in each.text or "Mine" in each.text for each in model.requests)


def test_a_request_that_its_reviewer_has_since_approved_is_over(pull, forge, project):
    forge.review(pull.number, "changes_requested", "No.")
    forge.review(pull.number, "approved", "Yes after all.")
    assert (look(project), state_of(pull.run)) == (None, "open")


def test_failed_ci_starts_one_round_once_every_check_has_reported(
    pull, forge, project, model, owner
):
    forge.report(pull.commit, "failure", "lint", "hello.txt:2 is too short")
    forge.report(pull.commit, "pending", "tests")
    assert (look(project), state_of(pull.run)) == (None, "checks_failing")

    forge.report(pull.commit, "success", "tests")
    model.script(write("hello.txt", "Hello there\n"), answers("Longer now.", subject="Lengthen"))
    run = see_through(owner, look(project))

    assert run.task.startswith("Fix the failing checks")
    assert any("hello.txt:2 is too short" in each.last for each in model.requests)
    assert log_of(forge, pull.head) == ["Lengthen", "Greet visitors"]
    assert "On the check `lint`**\n\nLonger now." in forge.comments_on(pull.number)[0][1]


def test_a_failed_job_comes_with_the_failing_part_of_its_log(forge, propose, project, model):
    forge.add_job("tests")
    pull = propose()
    noise = [f"test_{number} passed" for number in range(1500)]
    log = [*noise, "\x1b[31mFAILED test_greeting - assert 'Hello' == 'Hi'\x1b[0m", *noise]
    forge.fail_job(pull.commit, "tests", "\n".join(log))
    asked = len(model.requests)

    work(look(project))

    told = model.requests[asked].last
    assert "\nFAILED test_greeting - assert 'Hello' == 'Hi'\n" in told
    assert told.count(" passed") < 40


def test_a_conflict_is_resolved_in_a_merge_commit(pull, forge, project, model, owner):
    base = forge.commit({"hello.txt": "Good day\n", "other.txt": "Other\n"})
    model.script(write("hello.txt", "Good day\nand\nwelcome\n"), say("```commit\nMerge trunk\n```"))

    run = next(filter(None, (look(project) for _ in range(100))))  # Gitea takes a moment to notice.
    assert state_of(run) == "conflicting"
    see_through(owner, run)

    assert "landing:conflicts:pass" in path_of(run)
    assert forge.bare.git("log", "-1", "--format=%P", pull.head) == f"{pull.commit} {base}"
    assert forge.bare.git("diff", "--name-only", "trunk", pull.head) == "hello.txt"
    forge.merge(pull.number)
    assert (look(project), state_of(pull.run)) == (None, "merged")


def test_a_commit_that_is_pushed_during_a_round_is_kept(pull, forge, project, model, owner):
    forge.say(pull.number, "@agentweaver say goodbye too")
    model.script(write("bye.txt", "Bye\n"), answers("Added.", subject="Say goodbye"))
    run = work(look(project))
    forge.commit({"theirs.txt": "By hand\n"}, pull.head)

    review(owner, run)

    assert log_of(forge, pull.head) == ["Say goodbye", "Someone else's work", "Greet visitors"]
    files = forge.bare.git("ls-tree", "--name-only", pull.head).split()
    assert files == ["README.md", "bye.txt", "hello.txt", "theirs.txt"]
    assert "the gates have not seen" in run.events.get(type="run.warning").payload["message"]


def test_one_that_conflicts_with_the_round_goes_back_through_the_gates(
    pull, forge, project, model, owner
):
    forge.say(pull.number, "@agentweaver say hi")
    model.script(write("hello.txt", "Hi\n"), answers("Done."))
    run = work(look(project))
    theirs = forge.commit({"hello.txt": "Howdy\n"}, pull.head)
    model.script(write("hello.txt", "Hi and howdy\n"))

    assert (review(owner, run).status, forge.tip(pull.head)) == ("awaiting_review", theirs)
    assert review(owner, run).status_reason == "pull_request_opened"
    assert forge.bare.git("rev-parse", f"{pull.head}^") == theirs
    assert forge.bare.git("show", f"{pull.head}:hello.txt") == "Hi and howdy"


def test_a_follow_up_by_hand_starts_from_what_people_have_pushed(pull, forge, model, owner):
    forge.commit({"theirs.txt": "By hand\n"}, pull.head)
    model.script(write("bye.txt", "Bye\n"), say("```commit\nSay goodbye\n```"))

    run = review(owner, work(follow_up_run(owner, pull.run, "Say goodbye too")))

    assert log_of(forge, pull.head) == ["Say goodbye", "Someone else's work", "Greet visitors"]
    assert forge.bare.git("rev-parse", f"{pull.head}^{{tree}}") == run.tree_hash


def test_a_round_ends_when_its_pull_request_is_merged(pull, forge, project, model):
    forge.say(pull.number, "@agentweaver say goodbye too")
    model.script(write("bye.txt", "Bye\n"))
    run = work(look(project))

    forge.merge(pull.number)
    look(project)

    assert (work(run).status, run.status_message) == (
        "cancelled",
        "Its pull request is no longer open.",
    )
    assert (look(project), forge.numbers()) == (None, [pull.number])
    assert len(forge.comments_on(pull.number)) == 1
