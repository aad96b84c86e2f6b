"""People merge, close, retarget and rewrite a pull request while runs go on with it."""

import pytest

from runs.actions import cancel_run, follow_up_run, retry_run, revert_run
from runs.models.listing import for_listing
from tests.runs.intake.forge.conftest import GREETING
from tests.support.model_server import fail, say
from tests.support.pull_requests import answers, files, finish, flow, look, see_through
from tests.support.runs import review, work, write

pytestmark = pytest.mark.whole_runs


def test_a_persons_deletion_is_not_undone_without_a_new_review(pull, forge, project, model, owner):
    forge.commit({"extra.txt": "Theirs\n"}, pull.head)
    forge.say(pull.number, "@agentweaver tidy extra.txt")
    model.script(write("extra.txt", "Tidy\n"), answers("Done."))
    run = work(look(project))
    theirs = forge.commit({"extra.txt": None}, pull.head)
    review(owner, run)
    assert forge.tip(pull.head) == theirs


@pytest.mark.parametrize("field", ["base: trunk", "head: 'x/{run_id}'"])
def test_a_follow_up_adds_to_the_pull_request_of_a_step_with_branches(
    field, connected, github, propose, model, owner
):
    nodes = {"work": "prompt", "pr": f"open_pull_request, {field}", "done": "terminal"}
    pull = propose(flow(nodes, "work>pr pr>done"))
    model.script(write("bye.txt", "Bye\n"))
    finish(owner, follow_up_run(owner, pull.run, "Say goodbye"))
    assert github.numbers() == [1]


def test_a_follow_up_goes_with_a_changed_base(connected, github, propose, project, model, owner):
    nodes = {"work": "prompt", "pr": "open_pull_request, head: weekly", "done": "terminal"}
    pull = propose(flow(nodes, "work>pr pr>done"))
    github.commit({"r.txt": "R\n"}, "release")
    github._pull(1)["base"].update(ref="release", label="acme:release")
    look(project)
    model.script(write("bye.txt", "Bye\n"))
    finish(owner, follow_up_run(owner, pull.run, "Say goodbye"))
    assert github.numbers() == [1]


def test_a_former_base_is_not_merged_in(on_github, github, project, model, owner):
    github.commit({"r.txt": "R\n"}, "release")
    github.commit({"hello.txt": "Good day\n", "unreleased.txt": "U\n"})
    model.script(write("hello.txt", "Good day\nand\nwelcome\n"))
    run = work(look(project))
    github._pull(1)["base"].update(ref="release", label="acme:release")
    look(project)
    finish(owner, run)
    assert "unreleased.txt" not in files(github, on_github.head)


def test_a_follow_up_of_a_closed_pull_request_opens_another(
    on_github, github, project, model, owner
):
    github.commit({"theirs.txt": "T\n"}, on_github.head)
    github.close(1)
    look(project)
    model.script(write("bye.txt", "Bye\n"))
    run = finish(owner, follow_up_run(owner, on_github.run, "Say goodbye"))
    assert run.status_reason == "pull_request_opened"


def test_a_round_that_never_began_can_be_followed_up(on_github, github, project, model, owner):
    github.say(1, "@agentweaver say goodbye")
    round_ = look(project)
    cancel_run(owner, round_)
    work(round_)
    model.script(write("bye.txt", "Bye\n"))
    run = finish(owner, follow_up_run(owner, round_, "Say goodbye"))
    assert run.status_reason == "pull_request_opened"


def test_a_follow_up_hears_where_its_files_conflict_with_peoples(
    on_github, github, project, model, owner
):
    model.script(write("hello.txt", "Hi\n"))
    declined = review(owner, work(follow_up_run(owner, on_github.run, "Say hi")), "declined")
    github.commit({"hello.txt": None, "x.txt": "X\n"}, on_github.head)
    asked = len(model.requests)
    work(follow_up_run(owner, declined, "Carry on"))
    assert any("changed the same lines" in r.text for r in model.requests[asked:])


def test_feedback_survives_closing_and_reopening(on_github, github, project, model, owner):
    github.review(1, "changes_requested", "Say goodbye")
    model.script(write("bye.txt", "Bye\n"))
    run = work(look(project))
    github.close(1)
    look(project)
    work(run)
    look(project)
    github.reopen(1)
    assert look(project).delivery.round.feedback.get().text == "Say goodbye"


def test_a_retry_beside_the_next_round_loses_neither(on_github, github, project, model, owner):
    github.say(1, "@agentweaver one")
    model.script(fail(400, "No"))
    failed = see_through(owner, look(project))
    github.say(1, "@agentweaver two")
    model.script(write("two.txt", "2\n"), answers("Two."))
    second = work(look(project))
    model.script(write("one.txt", "1\n"), answers("One."))
    finish(owner, retry_run(owner, failed))
    finish(owner, second)
    assert {"one.txt", "two.txt"} <= {*files(github, on_github.head)}


def test_an_answer_that_the_review_here_has_overruled_is_not_posted(
    on_github, github, project, model, owner
):
    github.review(1, "changes_requested", comments=[("hello.txt", 1, "Say Hi.")])
    model.script(write("hello.txt", "Hi\n"), answers("It says Hi now."))
    run = work(look(project))
    model.script(write("hello.txt", GREETING), say("Put back."))
    review(owner, run, "request-changes", feedback="No, keep Hello")
    finish(owner, run)
    look(project)
    assert "It says Hi now" not in github.line_comments_on(1)[-1][3]


def test_every_run_of_a_reverted_pull_request_shows_as_reverted(
    on_github, github, project, model, owner
):
    github.say(1, "@agentweaver say goodbye")
    model.script(write("bye.txt", "Bye\n"), answers("Added."))
    last = see_through(owner, look(project))
    github.merge(1)
    look(project)
    finish(owner, revert_run(owner, last))
    github.merge(2)
    look(project)
    assert for_listing(project.runs).get(pk=on_github.run.pk).is_reverted


def test_a_reworded_and_rebased_pull_request_is_reverted_whole(
    on_github, github, project, model, owner
):
    head = on_github.head
    tree = github.bare.git("rev-parse", f"{head}^{{tree}}")
    who = ("-c", "user.name=P", "-c", "user.email=p@example.com")
    commit = github.bare.git(*who, "commit-tree", tree, "-p", "trunk", "-m", "feat: greet")
    github.bare.git("update-ref", f"refs/heads/{head}", commit)
    github.settle()
    github.say(1, "@agentweaver say goodbye")
    model.script(write("bye.txt", "Bye\n"), answers("Added."))
    last = see_through(owner, look(project))
    github.merge(1, "rebase")
    look(project)
    revert = finish(owner, revert_run(owner, last))
    assert files(github, revert.worktree_branch) == ["README.md"]


def test_each_follow_up_after_a_merge_has_a_pull_request_of_its_own(pull, forge, model, owner):
    forge.merge(pull.number)
    branches = []
    for name in ("a.txt", "b.txt"):
        model.script(write(name, "New\n"))
        branches.append(finish(owner, follow_up_run(owner, pull.run, "More")).worktree_branch)
    added = [forge.bare.git("diff", "--name-only", "trunk", each) for each in branches]
    assert (added, len(forge.numbers())) == (["a.txt", "b.txt"], 3)


def test_a_base_that_a_person_has_merged_in_is_no_part_of_the_change(
    on_github, github, project, model, owner
):
    base, git = github.commit({"theirs.txt": "Theirs\n"}), github.bare.git
    tree = git("merge-tree", "--write-tree", base, on_github.commit)
    who = ("-c", "user.name=Reviewer", "-c", "user.email=reviewer@example.com")
    merge = git(*who, "commit-tree", tree, "-p", on_github.commit, "-p", base, "-m", "Update")
    git("update-ref", f"refs/heads/{on_github.head}", merge)
    github.settle()
    github.say(1, "@agentweaver say goodbye")
    model.script(write("bye.txt", "Bye\n"))

    run = see_through(owner, look(project))

    assert (run.base_commit, git("log", "-1", "--format=%P", on_github.head)) == (base, merge)


def test_a_failed_round_is_no_problem_once_its_pull_request_is_merged(
    on_github, github, project, model, owner, api
):
    def cards():
        columns = api(owner).get(f"/api/projects/{project.pk}/board").json()["columns"]
        return [(each["id"], card["status"]) for each in columns for card in each["cards"]]

    github.say(1, "@agentweaver say goodbye")
    model.script(fail(400, "No"))
    see_through(owner, look(project))
    assert cards() == [("problems", "failed")]
    github.merge(1)
    look(project)
    assert cards() == [("done", "completed")]
