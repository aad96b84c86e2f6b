import pytest
from django.urls import reverse

from memory.agent_memory.models import Memory
from projects.actions import create_project
from projects.models import Project
from projects.repository.forge.actions import set_delivery
from projects.settings.actions import confirm_settings
from projects.settings.reading import inspect_settings
from runs.actions import follow_up_run, fork_run, retry_run
from runs.intake.board.columns import active_runs, read_board
from runs.intake.board.waiting import waiting_on
from runs.models import Run
from runs.ops.callbacks.models import Endpoint, Notification, Occasion
from runs.web.pages.values import shown_context
from tests.support.coordination import part, writes
from tests.support.model_server import call, fail, say
from tests.support.runs import path_of, review, work, write
from tests.workflows.sources import graph

pytestmark = [pytest.mark.whole_runs, pytest.mark.usefixtures("start")]

TEXT = """\
id: tidy
name: Tidy up
start: plan
inputs:
  - {key: topic, required: true}
  - {key: unread, default: x}
nodes:
  - id: plan
    type: prompt
    variant: plan
    prompt: Plan {{ topic }}.
    outputs: [{key: size, type: number}]
  - {id: large, type: condition, key: size, operator: greater_than, value: "3"}
  - {id: note, type: action, tool: write_file, params: {path: size.txt, content: "{{ size }}"}}
  - id: work
    type: prompt
    label: Write it
    prompt: Write {{ size }} lines on {{ topic }} by {{ plan.approach }}.
  - {id: done, type: terminal}
edges:
  - {from: plan, to: large}
  - {from: large, to: note, when: "yes"}
  - {from: large, to: work, when: "no"}
  - {from: note, to: work}
  - {from: work, to: done}
"""
SAMPLES = {"input-topic": "tea", "input-size": "4", "input-plan.approach": "hand"}


@pytest.fixture
def tried(do):
    def try_step(node="work", text=TEXT, **values):
        do("retype", text=text)
        response = do("try_step", node=node, **SAMPLES | values)
        assert response.context["viewpoint"].run, response.text
        return work(Run.objects.get(pk=response.context["viewpoint"].run))

    return try_step


def marks(response):
    return {node: mark.word for node, mark in response.context["screen"].canvas.marks.items()}


def test_an_unsaved_draft_runs_as_drawn_and_lands_without_touching_its_file(
    do, file, model, contributor
):
    saved = file.read_bytes()
    do("set_field", part="node", node="work", field="prompt", value="Greet warmly.")
    model.script(write("hello.txt", "Hello\n"))

    do("run")
    run = work(Run.objects.get())
    assert "Greet warmly." in model.requests[0].last
    assert marks(do("look", run=run.pk)) == {"work": "Done"}

    edited = do("set_field", part="node", node="work", field="prompt", value="Bow.", run=run.pk)
    assert marks(edited) == {}
    assert "has changed since this run started" in do("look", run=run.pk, tab="run").text
    assert (review(contributor, run).status, run.workflow_source) == ("merged", "unsaved draft")
    assert file.read_bytes() == saved


@pytest.mark.parametrize("gesture", ["run", "try_step"])
def test_a_page_that_is_behind_starts_nothing_and_keeps_the_form(do, draft, gesture):
    revision = draft.revision
    do("retype", text=TEXT)

    response = do(gesture, revision=revision, node="work", **SAMPLES)

    assert response.status_code == 409
    assert "tea</textarea>" in response.text
    assert "changed in another tab" in response.text
    assert not Run.objects.exists()


def test_what_cannot_run_says_why(do):
    do("retype", text=TEXT)
    assert "is required" in do("run").text
    assert "must be a number" in do("try_step", node="work", **SAMPLES | {"input-size": "x"}).text
    assert "cannot run by itself" in do("choose_samples", node="done").text
    do("retype", text=TEXT.replace("label: Write it", "writes: [/etc]"))
    assert "has 1 error" in do("choose_run").text
    assert do("run", **SAMPLES).status_code == 422
    assert "Fix this first" in do("try_step", node="work", **SAMPLES).text
    assert not Run.objects.exists()


def test_the_canvas_shows_no_run_of_another_project(client, do, draft, outsider):
    do("run", task="Greet")
    other = create_project(outsider, name="Own", origin="blank")
    Run.objects.update(project=other)

    url = reverse("editor:draft", args=[draft.project_id, draft.pk])
    assert client.get(url, {"run": Run.objects.get().pk}).context["screen"].watched is None


@pytest.mark.parametrize(
    ("node", "asked"),
    [("work", ["size", "topic", "plan.approach"]), ("large", ["size"]), ("plan", ["topic"])],
)
def test_a_try_asks_for_just_what_the_step_reads(do, node, asked):
    do("retype", text=TEXT)

    form = do("choose_samples", node=node).context["reply"].details["form"]

    assert list(form.inputs.fields) == asked


def test_a_try_works_for_real_and_leaves_the_project_as_it_was(
    tried, model, project, checkout, contributor
):
    Endpoint.objects.create(project=project, url="http://127.0.0.1:9/", events=Occasion.values)
    model.script(
        call("record_memory", content="Tea is hot."),
        call("run_workflow", id="default", task="Land it"),
        write("tea.txt", "Tea\n"),
        say("Wrote it."),
    )

    run = tried()

    assert "Write 4 lines on <data" in model.requests[0].last
    assert "hand</data>" in model.requests[0].last
    assert (path_of(run), run.status_reason) == (["work", "done"], "kept_on_branch")
    assert run.usage().calls == 4
    assert not (checkout.path / "tea.txt").exists()
    assert Run.objects.count() == 1
    assert not Memory.objects.exists()
    assert not Notification.objects.exists()
    assert not any(column.total for column in read_board(project).values())
    assert not waiting_on(contributor).exists()


def test_a_try_pushes_nothing_where_other_runs_push_unreviewed(
    connected, github, tried, model, owner, project
):
    set_delivery(owner, project, push_unreviewed=True)
    branches = github.branches()
    model.script(write("tea.txt", "Tea\n"))

    run = tried()

    assert (run.status_reason, github.pulls, github.branches()) == ("kept_on_branch", [], branches)


def test_whatever_goes_on_from_a_try_is_a_try(tried, model, contributor, project):
    model.script(fail(401, "Bad key"))
    failed = tried()
    for go_on in (
        lambda: retry_run(contributor, failed),
        lambda: follow_up_run(contributor, failed.retries.get(), "Now land it"),
        lambda: fork_run(contributor, failed.steps.first(), prompt="Land it."),
    ):
        model.script(write("tea.txt", f"{Run.objects.count()}\n"))
        run = go_on()
        assert not active_runs(project).exists()
        assert (path_of(work(run)), run.status_reason) == (["work", "done"], "kept_on_branch")


def test_a_condition_and_an_action_are_tried_with_no_model(tried, do, model):
    assert marks(do("look", run=tried("large").pk)) == {"large": "Yes"}
    assert path_of(tried("large", **{"input-size": "2"}))[0] == "large:no"
    assert tried("note").has_changes
    assert not model.requests


def test_an_action_that_would_start_a_run_is_not_tried(tried):
    action = "tool: run_workflow, params: {id: default, task: Land}"
    text = TEXT.replace('tool: write_file, params: {path: size.txt, content: "{{ size }}"}', action)

    assert "cannot call run_workflow" in tried("note", text).status_message
    assert Run.objects.count() == 1


def test_a_step_is_tried_before_it_is_connected(tried, model):
    text = TEXT.replace("edges:", "  - {id: new, type: prompt, prompt: 'Do {{ task }}'}\nedges:")

    assert tried("new", text, task="the dishes").status == "completed"
    assert "the dishes</data>" in model.requests[0].last


def test_the_branch_of_a_for_each_is_tried_with_one_item(tried, do, model):
    nodes = {
        "split": "fan_out, for_each: [a, b]",
        "each": "prompt, prompt: 'On {{ item }}, {{ date }}.', overwrite: true, "
        "declared_output_paths: ['docs/{{ item }}.md']",
        "join": "fan_in, target: split",
        "done": "terminal",
    }
    model.script(write("docs/tea.md", "Tea\n"))

    run = tried("each", graph(nodes, "split>each each>join join>done"), **{"input-item": "tea"})

    assert (run.inputs, run.status_reason) == ({"item": "tea"}, "kept_on_branch")
    assert "You must write docs/tea.md." in model.requests[0].last
    assert "{{" not in model.requests[0].last
    assert marks(do("look", run=run.pk)) == {"each": "Done"}


def test_a_called_workflow_shows_on_its_one_card(do):
    nodes = {"first": "prompt, prompt: Look.", "inner": "workflow, workflow: tidy"}
    do("retype", text=graph(nodes | {"done": "terminal"}, "first>inner inner>done"))
    assert "Say what the run should do." in do("run").text

    do("run", task="Greet")
    shown = do("look", run=work(Run.objects.get()).pk)

    screen = shown.context["screen"]
    assert marks(shown) == {"first": "Done", "inner": "Done", "done": "No changes"}
    assert screen.canvas.taken >= set(screen.sketch.edges)
    assert not screen.has_left_run_behind


def test_the_attempts_of_a_tried_step_are_tries_too(tried, model):
    model.script(write("tea.txt", "Tea\n"))

    run = tried(text=TEXT.replace("label: Write it", "attempts: 2"))

    assert (path_of(run), run.status_reason) == (["work", "done"], "kept_on_branch")
    assert [child.is_step_try for child in run.children.all()] == [True, True]


def test_a_composed_stage_is_tried_with_its_parts(tried, team):
    team.parts, team.does = [part("a"), part("b")], {"Do a.": writes(a="a"), "Do b.": writes(b="b")}
    nodes = {"work": "coordinator_composed, prompt: Divide it.", "done": "terminal"}

    run = tried(text=graph(nodes, "work>done"))

    assert (path_of(run), run.status_reason) == (["work", "done"], "kept_on_branch")
    assert run.children.count() == 2


@pytest.mark.parametrize(
    ("test", "sample", "answer"),
    [
        ("operator: is_true", "[]", "no"),
        ("operator: contains, value: tea", '["teapot"]', "no"),
        ("operator: contains, value: tea", "pot\r\ntea", "yes"),
    ],
)
def test_a_sample_for_a_list_is_tested_as_a_list(tried, test, sample, answer):
    text = TEXT.replace("type: number", "type: list")
    text = text.replace('operator: greater_than, value: "3"', test)

    run = tried("large", text, **{"input-size": sample})

    assert path_of(run)[0] == f"large:{answer}"
    assert shown_context(run) == []


def test_a_draft_runs_in_a_clone_once_its_settings_are_confirmed(
    do, project, checkout, owner, contributor, model
):
    Project.objects.filter(pk=project.pk).update(origin=Project.Origin.CLONED)
    project.refresh_from_db()
    checkout.write({".agentweaver/settings.yml": "setup: []"})
    do("set_field", part="node", node="work", field="prompt", value="Greet warmly.")
    for gesture in ("run", "try_step"):
        assert "confirm" in str(do(gesture, node="work").context["reply"].details["form"].errors)
    confirm_settings(owner, project, inspect_settings(project).digest)
    model.script(write("hello.txt", "Hello\n"))

    do("run")

    assert review(contributor, work(Run.objects.get())).status == "merged"
    assert (checkout.path / "hello.txt").exists()
