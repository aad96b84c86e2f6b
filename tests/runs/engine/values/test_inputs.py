import pytest
from django.urls import reverse

from projects.refusals import Refusal
from runs.actions import cancel_run, retry_run, start_orchestration, start_run
from runs.intake.board.actions import capture_task
from runs.intake.board.models import Task
from runs.intake.board.pickup import pick_up
from runs.models import Run
from tests.support.runs import work
from tests.workflows.sources import MINIMAL

pytestmark = pytest.mark.whole_runs

INPUTS = """\
inputs:
  - {key: topic, label: Subject, required: true, description: What to <write> about.}
  - {key: words, type: number, default: 300}
  - {key: draft, type: boolean, default: yes}
  - {key: tone, type: select, options: [Plain, Warm]}
  - {key: source, type: url}
"""
DEFAULTS = {"words": 300, "draft": True}


@pytest.fixture(autouse=True)
def file(checkout, start):
    checkout.write({".agentweaver/workflows/tidy.yaml": MINIMAL + INPUTS})


def test_rest_types_the_inputs_applies_defaults_and_the_agent_reads_them(
    api, contributor, project, model
):
    given = {"topic": "Tea\r\nleaves", "draft": False, "tone": "warm", "source": None}
    body = {"task": "Write", "workflow_id": "tidy", "inputs": given}
    started = api(contributor).post(f"/api/projects/{project.pk}/runs", body, format="json")
    run = work(Run.objects.get(pk=started.json()["run_id"]))
    shown = api(contributor).get(f"/api/runs/{run.pk}").json()
    wanted = {"topic": "Tea\nleaves", "words": 300, "draft": False, "tone": "Warm"}
    assert shown["inputs"] == shown["context"] == wanted
    assert '<data source="input topic">\nTea\nleaves\n</data>' in model.requests[0].last


def test_every_wrong_input_is_named_and_no_run_starts(api, owner, project):
    given = {"topc": "Tea", "words": "nan", "draft": 2, "tone": ["Warm"], "source": "ftp://a.b"}
    body = {"task": "Write", "workflow_id": "tidy", "inputs": given}
    response = api(owner).post(f"/api/projects/{project.pk}/runs", body, format="json")
    assert response.status_code == 400
    assert response.json()["inputs"] == {
        "topc": "The workflow has no input 'topc'. Did you mean 'topic'?",
        "topic": "The input 'topic' is required.",
        "words": "The input 'words' must be a number, not 'nan'.",
        "draft": "The input 'draft' must be true or false, not '2'.",
        "tone": "The input 'tone' must be a single value.",
        "source": "The input 'source' must be an http or https address, not 'ftp://a.b'.",
    }
    assert not Run.objects.exists()


@pytest.mark.postgresql
@pytest.mark.parametrize("text", ["a\0b", "\ud800", "x" * 8193], ids=["nul", "surrogate", "long"])
def test_text_that_cannot_be_kept_is_refused(owner, project, text):
    with pytest.raises(Refusal, match="The input 'topic'"):
        start_run(owner, project, "Write", "tidy", inputs={"topic": text})


def test_a_coordinated_run_takes_inputs_for_a_named_workflow_only(api, owner, project):
    url, body = f"/api/projects/{project.pk}/orchestrations", {"goal": "Write"}
    body["inputs"] = {"topic": "Tea"}
    assert "name one" in api(owner).post(url, body, format="json").text
    api(owner).post(url, {**body, "workflow_override_id": "tidy"}, format="json")
    assert Run.objects.get().context == {"topic": "Tea", **DEFAULTS}
    with pytest.raises(Refusal, match="is required"):
        start_orchestration(owner, project, "Write", "tidy")


def test_a_retry_starts_again_from_the_inputs(owner, project):
    run = start_run(owner, project, "Write", "tidy", inputs={"topic": "Tea"})
    Run.objects.update(context={"stale": 1})
    cancel_run(owner, run)
    assert retry_run(owner, work(run)).context == {"topic": "Tea", **DEFAULTS}


def test_the_run_form_is_made_from_the_declarations(client, contributor, project):
    client.force_login(contributor)
    fields = client.get(reverse("runs:inputs", args=[project.pk]), {"workflow": "tidy"}).text
    assert "Subject" in fields
    assert "What to &lt;write&gt; about." in fields
    assert 'value="300"' in fields
    url = reverse("runs:new", args=[project.pk])
    form = {"task": "Write", "workflow": "tidy", "mode": "as_drawn", "input-words": "12"}
    refused = client.post(url, form).text
    assert "is required" in refused
    assert 'value="12"' in refused
    page = client.post(url, {**form, "input-topic": "<i>", "input-draft": "false"}, follow=True)
    assert Run.objects.get().inputs == {"topic": "<i>", "words": 12, "draft": False}
    assert '<dt class="mono">topic</dt><dd>&lt;i&gt;</dd>' in page.text


@pytest.mark.parametrize(("name", "more"), [("runs:inputs", []), ("workflows:run", ["tidy"])])
def test_only_those_who_may_start_a_run_get_its_form(
    client, project, owner, viewer, outsider, name, more
):
    for user, status in [(owner, 200), (viewer, 403), (outsider, 404)]:
        client.force_login(user)
        response = client.get(reverse(name, args=[project.pk, *more]), {"workflow_id": "tidy"})
        assert response.status_code == status


def test_run_asks_for_the_inputs_and_hands_them_to_its_run(client, owner, project):
    client.force_login(owner)
    url = reverse("workflows:run", args=[project.pk, "tidy"])
    assert "is required" in client.post(url, {"task": "Write"}).text
    client.post(url, {"task": "Write", "input-topic": "Tea"})
    assert Run.objects.get().inputs == {"topic": "Tea", **DEFAULTS}


def test_a_task_that_lacks_an_input_is_blocked_until_it_is_given(client, owner, project):
    task, _ = capture_task(owner, project, "Write", workflow="tidy", ready=True)
    pick_up()
    task.refresh_from_db()
    assert (task.state, task.problem) == ("blocked", "The input 'topic' is required.")
    client.force_login(owner)
    url = reverse("board:task", args=[project.pk, task.pk])
    client.post(url, {"title": "Write", "workflow_id": "tidy", "input-topic": "Tea"})
    assert "Tea</textarea>" in client.get(url).text


def test_tasks_take_inputs_over_rest(api, owner, project):
    client, base = api(owner), f"/api/projects/{project.pk}"
    assert client.post(f"{base}/workflows/tidy/run").json()["error"] == "invalid_inputs"
    client.post(f"{base}/workflows/tidy/run", {"inputs": {"topic": "Tea"}})
    body = {"title": "Write", "workflow_id": "tidy", "inputs": {"topic": "Rum", "words": "5"}}
    captured = client.post(f"{base}/backlog/tasks", body).json()
    assert captured["inputs"] == {"topic": "Rum", "words": 5}
    assert Task.objects.get(state="ready").inputs == {"topic": "Tea"}
