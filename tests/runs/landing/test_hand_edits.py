"""What a person changes in a run's worktree joins its change, and voids the proofs."""

import json

import pytest

from runs.actions import answer_question, cancel_run, carry_on, steer_run
from runs.engine.archiving import repository_of
from runs.worker.claiming import claim
from runs.worker.jobs import clean_up_run
from runs.worker.walk import drive
from runs.workspace.sandbox import Unconfined
from runs.workspace.workspace import Workspace
from tests.support.model_server import call, say
from tests.support.repositories import Checkout
from tests.support.runs import configure, one_step, path_of, review, work, write
from tests.workflows.sources import graph
from workflows.library.entries import Entry

pytestmark = pytest.mark.whole_runs

ASK = call("ask_question", question="Go on?")


def worktree_of(run):
    return Checkout(Workspace(run.project, str(run.pk)).worktree.path)


def commit_elsewhere(run, checkout, files):
    elsewhere = Checkout(checkout.path.parent / "elsewhere")
    checkout.git("worktree", "add", "--force", str(elsewhere.path), run.worktree_branch)
    commit = elsewhere.commit(files)
    checkout.git("worktree", "remove", str(elsewhere.path))
    return commit


def saved(run, name):
    run.refresh_from_db()
    return repository_of(run).git.text("show", f"{run.head_commit}:{name}")


def noted(run):
    return [event.payload["paths"] for event in run.events.filter(type="run.edited_by_hand")]


def answer(user, run):
    answer_question(user, run, run.pending_request().pk, "Yes")
    return work(run)


def try_again(user, run):
    carry_on(user, run, run.pending_request().pk)
    return work(run)


def test_an_approval_of_the_old_tree_lands_nothing(in_review, owner, checkout, client):
    run, approved = in_review, in_review.tree_hash
    worktree_of(run).commit({"mine.txt": "Committed\n"})
    worktree_of(run).write({"hello.txt": "Edited\n"})
    commit_elsewhere(run, checkout, {"far.txt": "From another checkout\n"})

    review(owner, run)

    assert (run.status, checkout.head) == ("awaiting_review", run.base_commit)
    assert path_of(run)[4:] == [*path_of(run)[1:3], "review"]
    assert {proof.kind for proof in run.proofs.filter(tree_hash=run.tree_hash)} == {"rai", "checks"}
    assert run.pending_request().details["approved_tree"] == approved
    client.force_login(owner)
    assert "Edited by hand: <code>far.txt</code>" in client.get(run.get_absolute_url()).text

    assert review(owner, run).status == "merged"
    landed = [checkout.read(name) for name in ("hello.txt", "mine.txt", "far.txt")]
    assert landed == ["Edited\n", "Committed\n", "From another checkout\n"]
    assert noted(run) == [["far.txt", "hello.txt", "mine.txt"]]


@pytest.mark.parametrize("ending", ["declined", "cancelled"])
def test_a_run_that_ends_keeps_the_edits(ending, in_review, owner, checkout):
    worktree_of(in_review).write({"hello.txt": "Edited\n"})
    commit_elsewhere(in_review, checkout, {"far.txt": "Far\n"})

    if ending == "declined":
        review(owner, in_review, "declined")
    else:
        cancel_run(owner, in_review)
        clean_up_run(in_review.pk)

    assert (saved(in_review, "hello.txt"), saved(in_review, "far.txt")) == ("Edited", "Far")
    assert repository_of(in_review).tip(in_review.worktree_branch) == in_review.head_commit
    assert (in_review.status, len(noted(in_review))) == (ending, 1)


def test_rework_starts_from_the_edits_whatever_its_scope(propose, owner, model):
    run = propose("echo a > a.md", one_step({"writes": ["*.md"]}))
    worktree_of(run).write({"mine.py": "Mine\n"})
    model.script(call("run_command", command="cp mine.py b.md"))

    review(owner, run, "request-changes", feedback="Add b.")

    assert (saved(run, "mine.py"), saved(run, "b.md")) == ("Mine", "Mine")


def test_a_sign_off_is_not_asked_for_again(start, model, owner):
    sign_off = "check, gate_kind: human-review, question: Sound, branches: [approved]"
    nodes = {"plan": "prompt", "ok": sign_off, "do": "prompt, writes: [a.txt]", "z": "terminal"}
    model.script(write("plan.md", "Theirs\n"))
    run = work(start(Entry.from_text(graph(nodes, "plan>ok ok>do:approved do>z"), "g.yaml")))
    worktree_of(run).write({"plan.md": "Mine\n"})

    review(owner, run)

    assert (path_of(run)[:3], saved(run, "plan.md")) == (["plan", "ok:approved", "do"], "Mine")


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_only_the_agents_own_strays_are_undone(is_cancelled, start, model, owner, checkout):
    model.script(call("run_command", command="echo Agent | tee a.md stray.py"), ASK)
    run = work(start(one_step({"writes": ["*.md"]})))
    assert worktree_of(run).git("status", "--short") == "?? a.md\n?? stray.py"
    worktree_of(run).write({"mine.py": "Mine\n"})
    commit_elsewhere(run, checkout, {"far.py": "Far\n"})

    if is_cancelled:
        cancel_run(owner, run)
        clean_up_run(run.pk)
    else:
        answer(owner, run)
        assert "edited these files by hand" in model.requests[2].text
        assert "The changes to `stray.py` were undone" in model.requests[3].text

    assert saved(run, "mine.py") == "Mine"
    changed = checkout.git("diff", "--name-only", run.base_commit, run.head_commit)
    assert changed.split() == ["a.md", "far.py", "mine.py"]


def test_an_agent_that_writes_from_memory_does_not_drop_an_edit(start, model, owner):
    model.script(write("a.txt", "1\n2\n3\n"), write("b.txt", "1\n"), ASK)
    run = work(start(one_step()))
    worktree_of(run).write({"a.txt": "Mine\n2\n3\n", "b.txt": "Mine\n"})
    model.script(write("a.txt", "1\n2\nAgent\n"), write("b.txt", "Mine, improved\n"))

    answer(owner, run)

    assert (saved(run, "a.txt"), saved(run, "b.txt")) == ("Mine\n2\nAgent", "Mine, improved")
    warning = run.events.filter(type="run.warning").last().payload["message"]
    assert warning.startswith("The edits to `b.txt` were rewritten by the agent")


def test_edits_outlast_a_reviewer_that_had_to_wait(start, model, owner, checkout):
    def spoil_the_settings(request):
        checkout.write({".agentweaver/settings.yml": "checks: ["})
        return call("read_file", path="a.txt")

    model.script(write("a.txt", "Agent\n"), say("Done."), spoil_the_settings)
    run = work(start())
    assert (run.status, run.steps.last().kind) == ("paused", "rai")
    worktree_of(run).write({"a.txt": "Mine\n"})
    configure(checkout)

    try_again(owner, run)

    assert (saved(run, "a.txt"), worktree_of(run).read("a.txt")) == ("Mine", "Mine\n")
    assert run.proofs.filter(kind="rai").last().tree_hash == run.tree_hash


REVIEWED = {"agent": "prompt", "safety": "rai", "peer": "peer_review", "done": "terminal"}
PASS = call("submit_verdict", verdict="pass", feedback="Fine")
APPROVE = call("submit_verdict", verdict="approved", feedback="Fine")


def start_reviewed(start):
    return start(Entry.from_text(graph(REVIEWED, "agent>safety safety>peer peer>done"), "r.yaml"))


def test_edits_under_a_reviewers_command_join_the_change(start, model, meanwhile):
    model.script(write("a.txt", "Agent\n"), say("Done."), PASS, call("run_command", command="ls"))
    model.script(APPROVE)
    run = start_reviewed(start)
    meanwhile(lambda: worktree_of(run).write({"a.txt": "Mine\n"}))

    assert (work(run).status, saved(run, "a.txt")) == ("awaiting_review", "Mine")


@pytest.mark.postgresql
def test_without_a_sandbox_they_may_be_the_reviewers_and_are_set_aside(
    start, model, checkout, meanwhile, monkeypatch
):
    monkeypatch.setattr(Workspace, "backend", Unconfined())
    model.script(write("a.txt", "Agent\n"), say("Done."), PASS, call("run_command", command="ls"))
    model.script(APPROVE)
    run = start_reviewed(start)
    meanwhile(lambda: worktree_of(run).write({"a.txt": "Mine\n"}))

    assert (work(run).status, saved(run, "a.txt")) == ("awaiting_review", "Agent")

    warning = run.events.get(type="run.warning").payload["message"]
    checkout.git("prune")
    assert checkout.git("show", f"{warning.split()[-1].rstrip('.')}:a.txt") == "Mine"


def test_a_new_file_is_not_cleared_away_for_a_reviewer(start, model, owner):
    def add_a_file(request):
        (path / "mine.txt").write_text("Mine\n")
        return PASS

    model.script(write("a.txt", "Agent\n"), say("Done."), add_a_file, APPROVE)
    run = start_reviewed(start)
    path = worktree_of(run).path

    review(owner, work(run), "declined")

    assert saved(run, "mine.txt") == "Mine"


def test_edits_during_the_checks_are_checked_before_the_review(start, model, checkout, meanwhile):
    configure(checkout, checks={"default": ["true"]})
    model.script(write("a.txt", "Agent\n"))
    run = start()
    meanwhile(lambda: worktree_of(run).write({"a.txt": "Mine\n"}))

    assert (work(run).status, saved(run, "a.txt")) == ("awaiting_review", "Mine")
    assert [p.tree_hash == run.tree_hash for p in run.proofs.filter(kind="checks")] == [False, True]


@pytest.mark.parametrize("check", ["true", "test ! -e theirs || test -e mine"])
def test_edits_during_a_merges_checks_hold_it_back(check, propose, owner, checkout, meanwhile):
    configure(checkout, checks={"default": [check]})
    run = propose("touch a", one_step())
    moved = checkout.commit({"theirs": ""})
    meanwhile(lambda: worktree_of(run).write({"mine": "Mine\n"}))

    assert (review(owner, run).status, checkout.head) == ("awaiting_review", moved)
    assert (review(owner, run).status, checkout.read("mine")) == ("merged", "Mine\n")


def test_edits_while_a_landing_is_blocked_hold_it_back(in_review, owner, checkout):
    checkout.write({"hello.txt": "In the way"})
    run = review(owner, in_review)
    (checkout.path / "hello.txt").unlink()
    worktree_of(run).write({"hello.txt": "Edited\n"})

    assert (try_again(owner, run).status, checkout.head) == ("awaiting_review", run.base_commit)
    assert (review(owner, run).status, checkout.read("hello.txt")) == ("merged", "Edited\n")


def test_edits_hold_back_a_pull_request(connected, propose, owner, github, checkout):
    run = propose("touch a", one_step())
    checkout.git("config", "commit.gpgSign", "unreadable")
    assert review(owner, run).status_reason == "landing_blocked"
    checkout.git("config", "--unset", "commit.gpgSign")
    worktree_of(run).write({"a": "Mine\n"})

    assert (try_again(owner, run).status, github.branches()) == ("awaiting_review", ["trunk"])
    assert review(owner, run).status_reason == "pull_request_opened"
    assert github.bare.git("show", f"{run.worktree_branch}:a") == "Mine"


def test_steering_holds_back_a_pull_request(connected, propose, owner, github, checkout, model):
    run = propose("touch a", one_step())
    checkout.git("config", "commit.gpgSign", "unreadable")
    assert review(owner, run).status_reason == "landing_blocked"
    checkout.git("config", "--unset", "commit.gpgSign")
    steer_run(owner, run, "send", "Name it b")

    assert (try_again(owner, run).status, github.branches()) == ("awaiting_review", ["trunk"])
    assert any("Name it b" in each.text and "write_file" in each.tools for each in model.requests)
    assert review(owner, run).status_reason == "pull_request_opened"


def test_edits_that_cannot_be_saved_stay_where_they_are(in_review, owner, checkout):
    rules = worktree_of(in_review).path / ".gitattributes"
    rules.write_text("*.txt filter=lfs\n")

    run = review(owner, in_review)

    assert (run.status_reason, checkout.head) == ("landing_blocked", run.base_commit)
    assert "`.gitattributes` could not be saved" in run.status_message
    cancel_run(owner, run)
    clean_up_run(run.pk)
    assert rules.exists()
    assert str(rules.parent) in run.events.filter(type="run.warning").last().payload["message"]


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_a_check_that_the_first_release_left_in_the_worktree_is_no_edit(
    is_cancelled, in_review, owner, checkout
):
    run, approved = in_review, in_review.head_commit
    checkout.write({"hello.txt": "In the way"})
    review(owner, run)
    (checkout.path / "hello.txt").unlink()
    Workspace(run.project, str(run.pk)).worktree.restore(run.base_commit)
    worktree_of(run).write({"report.xml": ""})
    run.steps.last().journal.create(key="set:0/checks:0:ignored", value=json.dumps([]))

    if is_cancelled:
        cancel_run(owner, run)
        clean_up_run(run.pk)
        assert checkout.git("rev-parse", run.worktree_branch) == approved
    else:
        assert try_again(owner, run).status == "merged"
    assert noted(run) == []


class TestWhileChildrenWork:
    @pytest.fixture
    def fan(self, start, model):
        """A run whose two branches are due, and will write `left.txt` and `right.txt`."""
        sides = ("left", "right")
        nodes = {"out": "fan_out", "in": "fan_in", "z": "terminal"} | {
            side: f"prompt, independent: true, declared_output_paths: [{side}.txt]"
            for side in sides
        }
        text = graph(nodes, "out>left out>right left>in right>in in>z")
        run = start(Entry.from_text(text, "fan.yaml"))
        drive(*claim(type(run).objects.filter(pk=run.pk), "test", 1))
        return run

    def script(self, model, *first):
        model.script(*first, write("left.txt", "Left\n"), say("Done."))
        model.script(write("right.txt", "Right\n"), say("Done."))

    def test_the_edits_are_put_onto_their_work(self, fan, model):
        worktree_of(fan).write({"mine.txt": "Mine\n"})
        self.script(model)

        assert work(fan).status == "awaiting_review", fan.status_message
        assert (saved(fan, "mine.txt"), saved(fan, "left.txt")) == ("Mine", "Left")

    def test_a_conflict_with_their_work_goes_to_an_agent(self, fan, model):
        worktree_of(fan).write({"left.txt": "Mine\n"})
        self.script(model)
        model.script(call("run_command", command="sed -i '/^[<=>]/d' left.txt"))

        assert work(fan).status == "awaiting_review", fan.status_message
        assert saved(fan, "left.txt") == "Left\nMine"

    def test_edits_in_a_branchs_own_worktree_come_back_too(self, fan, model, owner):
        model.script(ASK, write("right.txt", "Right\n"), say("Done."))
        work(fan)
        child = fan.children.get(status="paused")
        worktree_of(child).write({"mine.txt": "Mine\n"})
        model.script(write("left.txt", "Left\n"))

        answer(owner, child)

        assert (work(fan).status, saved(fan, "mine.txt")) == ("awaiting_review", "Mine")


@pytest.mark.parametrize(
    ("commands", "revision"),
    [
        (["stash"], "stash"),
        (["stash", "pack-refs --all"], "stash"),
        (["switch -c idea", "commit -am Idea", "switch -"], "idea"),
    ],
)
def test_a_stash_or_a_side_branch_outlasts_the_worktree(in_review, owner, commands, revision):
    worktree = worktree_of(in_review)
    worktree.write({"hello.txt": "An idea"})
    for command in commands:
        worktree.git(*command.split())

    run = review(owner, in_review)

    [kept] = (run.project.data_directory / "kept" / str(run.pk)).iterdir()
    assert (run.status, worktree.path.exists()) == ("merged", False)
    assert Checkout(kept).git("show", f"{revision}:hello.txt") == "An idea"
    assert str(kept) in run.events.get(type="run.warning").payload["message"]
