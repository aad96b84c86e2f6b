"""Where a round enters a workflow, and where it leaves."""

import pytest

from projects.repository.forge.actions import set_delivery
from runs.actions import revert_run
from runs.models.listing import for_listing
from tests.support.model_server import say
from tests.support.pull_requests import answers, files, finish, flow, look, see_through
from tests.support.runs import review, work, write

pytestmark = pytest.mark.whole_runs


def test_a_round_is_pushed_though_the_workflow_goes_on_after_its_pull_request(
    connected, github, start, project, model, owner
):
    nodes = {"work": "prompt", "pr": "open_pull_request", "notes": "prompt", "done": "terminal"}
    model.script(write("a.txt", "A\n"), say("Done."))
    first = work(start(flow(nodes, "work>pr pr>notes notes>done", "land: false\n")))
    model.script(write("notes.md", "N\n"), say("Done."))
    finish(owner, first)
    github.say(1, "@agentweaver a.txt should say B")
    model.script(write("a.txt", "B\n"), answers("It says B now."))
    see_through(owner, look(project))
    head = first.delivery.tracked.head
    assert github.bare.git("show", f"{head}:a.txt") == "B"


def test_a_round_passes_the_gates_that_led_to_the_pull_request(
    connected, github, start, project, model, owner
):
    model.script(say("Triaged."), write("app.py", "1\n"), say("Done."))
    first = work(start("incident-response"))
    model.script(write("docs/postmortem.md", "P\n"), say("Done."))
    finish(owner, first)
    assert first.steps.get(node_id="postmortem").wrote_files
    github.say(1, "@agentweaver fix app.py")
    model.script(write("app.py", "2\n"), answers("Fixed."))
    run = see_through(owner, look(project))
    assert github.bare.git("show", f"{first.delivery.tracked.head}:app.py") == "2"
    assert run.steps.filter(node_id="verify").exists()


def test_a_round_does_not_fan_out_again(connected, github, start, project, model, owner):
    nodes = {"plan": "prompt, writes: []", "out": "fan_out"}
    nodes |= {n: f"prompt, independent: true, declared_output_paths: [{n}.md]" for n in "ab"}
    nodes |= {"join": "fan_in", "done": "terminal"}
    model.script(
        say("Plan."), write("a.md", "A\n"), say("Done."), write("b.md", "B\n"), say("Done.")
    )
    first = finish(owner, start(flow(nodes, "plan>out out>a out>b a>join b>join join>done")))
    assert first.status_reason == "pull_request_opened"
    github.say(1, "@agentweaver a.md should say AA")
    model.script(write("a.md", "AA\n"), answers("It does."))
    run = see_through(owner, look(project))
    assert run.status_reason == "pull_request_opened"


def test_a_round_makes_no_new_attempts(connected, github, start, project, model, owner):
    nodes = {"work": "prompt, attempts: 2", "done": "terminal"}
    model.script(write("a.txt", "A\n"), say("Done."), write("a.txt", "A\n"), say("Done."))
    first = finish(owner, start(flow(nodes, "work>done")))
    assert first.status_reason == "pull_request_opened"
    github.say(1, "@agentweaver B")
    model.script(write("a.txt", "B\n"), answers("Did."))
    run = work(look(project))
    model.script(write("a.txt", "C\n"))
    review(owner, run, "request-changes", feedback="C please")
    assert run.children.count() == 0


def test_a_workflow_that_reports_in_json_answers_in_words(
    connected, github, start, project, model, owner
):
    model.script(write("a.txt", "A\n"), say('{"a": 1}'))
    nodes = {"work": "prompt", "done": "terminal"}
    first = finish(owner, start(flow(nodes, "work>done", "output_format: json\n")))
    assert first.status_reason == "pull_request_opened"
    github.say(1, "@agentweaver why?")
    model.script(say("Because of X."))
    see_through(owner, look(project))
    assert "Because" in github.comments_on(1)[-1][1]


def test_the_limit_holds_for_a_runs_first_pull_request_of_two(
    connected, github, start, project, model, owner
):
    github.commit({"r.txt": "R\n"}, "release")
    nodes = {"work": "prompt", "pr": "open_pull_request"}
    nodes |= {"port": "open_pull_request, base: release, head: port", "done": "terminal"}
    model.script(write("a.txt", "A\n"))
    finish(owner, start(flow(nodes, "work>pr pr>port port>done")))
    assert github.numbers() == [1, 2]
    set_delivery(owner, project, max_rounds=1, push_unreviewed=True)
    rounds = 0
    for n in range(4):
        github.say(1, "@agentweaver again")
        model.script(write("a.txt", f"{n}\n"), answers("Fixed."))
        if run := look(project):
            see_through(owner, run)
            rounds += 1
    assert rounds == 1


def test_a_conflict_outside_the_authors_scope_can_be_resolved(
    connected, github, start, project, model, owner
):
    nodes = {"work": "prompt, writes: [docs/]", "done": "terminal"}
    model.script(write("docs/a.md", "A\n"))
    first = finish(owner, start(flow(nodes, "work>done")))
    github.commit({"app.py": "mine\n"}, first.delivery.tracked.head)
    github.commit({"app.py": "base\n"})
    model.script(write("app.py", "both\n"))
    run = see_through(owner, look(project))
    assert run.status_reason == "pull_request_opened"


def test_a_round_that_leaves_nothing_of_the_change_says_so_and_the_next_goes_on(
    on_github, github, project, model, owner, start
):
    model.script(write("README.md", "Changed\n"))
    before = github.bare.git("show", "trunk:README.md") + "\n"
    first = finish(owner, start())
    head = first.delivery.tracked.head
    github.say(2, "@agentweaver put the README back, we will do it elsewhere")
    model.script(write("README.md", before), answers("I put it back."))
    see_through(owner, look(project))
    assert github.comments_on(2)[-1][1].startswith("Nothing would be left of the change")
    github.say(2, "@agentweaver now add NOTES.md")
    model.script(write("NOTES.md", "N\n"), answers("Added."))
    see_through(owner, look(project))
    assert "NOTES.md" in files(github, head)


def test_a_revert_that_had_a_round_can_be_reverted(on_github, github, project, model, owner):
    github.merge(1)
    look(project)
    finish(owner, revert_run(owner, on_github.run))
    github.say(2, "@agentweaver add a note")
    model.script(write("note.txt", "N\n"), answers("Added."))
    run = see_through(owner, look(project))
    assert run.status_reason == "pull_request_opened"
    github.merge(2)
    look(project)
    finish(owner, revert_run(owner, run))
    github.merge(3)
    look(project)
    assert "hello.txt" in files(github, "trunk")
    assert not for_listing(project.runs).get(pk=on_github.run.pk).is_reverted
