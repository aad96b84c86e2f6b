import pytest

from runs.intake.board.models import Task
from runs.intake.board.pickup import pick_up

pytestmark = pytest.mark.postgresql


@pytest.fixture
def base(project):
    return f"/api/projects/{project.pk}"


def test_a_task_goes_from_capture_to_a_run(api, contributor, base, start):
    client = api(contributor)
    created = client.post(f"{base}/backlog/tasks", {"title": "One", "external_id": "GH-1"})
    repeated = client.post(f"{base}/backlog/tasks", {"title": "Again", "external_id": "GH-1"})
    assert (created.status_code, repeated.status_code) == (201, 200)
    assert repeated.json() == created.json()
    task = f"{base}/backlog/tasks/{created.json()['task_id']}"

    client.patch(task, {"description": "More"})
    client.put(f"{task}/workflow-override", {"workflow_id": "default"})
    assert client.post(f"{task}/ready").json()["state"] == "ready"
    pick_up()

    body = client.get(task).json()
    fields = ["title", "description", "state", "workflow_override_id"]
    assert [body[name] for name in fields] == ["One", "More", "claimed", "default"]
    columns = {column["id"]: column for column in client.get(f"{base}/board").json()["columns"]}
    assert list(columns) == ["backlog", "ready", "problems", "human-review", "active", "done"]
    [card] = columns["active"]["cards"]
    assert (card["task_id"], card["run_id"]) == (body["task_id"], body["run_id"])
    for late in (
        client.put(f"{task}/workflow-override", {"workflow_id": None}),
        client.patch(task, {"title": "Late"}),
        client.post(f"{task}/backlog"),
        client.delete(task),
    ):
        assert (late.status_code, late.json()["error"]) == (409, "task_claimed")


def test_ranking_moving_archiving_and_deleting(api, owner, base, capture, titles):
    client = api(owner)
    a, b, c, d = (f"{base}/backlog/tasks/{capture(title).pk}" for title in "abcd")

    first = client.post(f"{d}/reorder", {"target_index": 0}).json()
    assert first["order_key"] < client.get(a).json()["order_key"]
    assert client.post(f"{b}/archive").json()["archived_at"]
    assert client.delete(c).status_code == 204
    assert client.post(f"{base}/backlog/ready-all").json() == {"moved": 2}
    assert titles() == {"ready": ["d", "a"]}


@pytest.mark.parametrize("body", [{}, {"workflow_id": None}, {"workflow_id": ""}])
def test_a_pin_is_cleared_by_naming_no_workflow(api, owner, base, capture, body):
    path = f"{base}/backlog/tasks/{capture(workflow='default').pk}/workflow-override"
    assert api(owner).put(path, body).json()["workflow_override_id"] is None


def test_settings_keep_what_a_request_leaves_out(api, owner, base):
    api(owner).put(f"{base}/backlog/settings", {"pickup_autopilot": True})
    assert api(owner).put(f"{base}/backlog/settings", {"max_ready_per_heartbeat": 20}).json() == {
        "max_active_runs": 3,
        "max_ready_per_heartbeat": 20,
        "pickup_autopilot": True,
        "pickup_auto_approve_tools": False,
    }


def test_run_now_answers_with_a_ready_task(api, owner, base):
    response = api(owner).post(f"{base}/workflows/bug-fix/run")
    task = Task.objects.get(state="ready", workflow_id="bug-fix")
    assert (response.status_code, response.json()) == (201, {"task_id": str(task.pk)})


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "said"),
    [
        ("post", "backlog/tasks", {}, 400, "title"),
        ("post", "backlog/tasks", {"title": ["a"]}, 400, "title"),
        ("patch", "backlog/tasks/{}", {"title": " "}, 400, "Give the task a title"),
        ("post", "backlog/tasks/{}/reorder", {"target_index": -1}, 400, "target_index"),
        ("put", "backlog/tasks/{}/workflow-override", {"workflow_id": "x"}, 400, "no workflow 'x'"),
        ("put", "backlog/settings", {"max_ready_per_heartbeat": 0}, 400, "max_ready"),
        ("put", "backlog/settings", {"max_ready_per_heartbeat": 21}, 400, "max_ready"),
        ("post", "workflows/nope/run", {}, 404, "nothing at this address"),
        ("post", "workflows/broken/run", {}, 422, "broken.yaml"),
    ],
)
def test_bad_requests_say_what_is_wrong(
    api, owner, base, checkout, capture, method, path, body, status, said
):
    checkout.write({".agentweaver/workflows/broken.yaml": "id: broken\n"})
    response = getattr(api(owner), method)(f"{base}/{path.format(capture().pk)}", body)
    assert response.status_code == status
    assert said in response.json()["message"]


def test_every_route_checks_the_role(api, base, contributor, viewer, outsider, capture, make_run):
    task = f"{base}/backlog/tasks/{capture().pk}"
    body = {"title": "New", "target_index": 0}
    viewing, outside = api(viewer), api(outsider)
    for path in (task, f"{base}/board", f"{base}/workflow-stages", f"{base}/backlog/settings"):
        assert [each.get(path).status_code for each in (viewing, outside)] == [200, 404]
    for method, path in [
        *(("post", f"{task}/{verb}") for verb in ("ready", "backlog", "reorder", "archive")),
        ("patch", task),
        ("delete", task),
        ("put", f"{task}/workflow-override"),
        ("post", f"{base}/backlog/tasks"),
        ("post", f"{base}/backlog/ready-all"),
        ("post", f"{base}/workflows/default/run"),
        ("post", f"/api/runs/{make_run(status='merged').pk}/archive"),
        ("put", f"{base}/backlog/settings"),
    ]:
        answers = [getattr(each, method)(path, body).status_code for each in (viewing, outside)]
        assert answers == [403, 404], path
    assert api(contributor).put(f"{base}/backlog/settings", {}).status_code == 403
