import pytest
from django.utils import timezone

from projects.models import Project, Role
from runs.intake.board.models import Board, Task
from runs.intake.board.waiting import waiting_on


@pytest.fixture
def url(project):
    return f"/projects/{project.pk}/board/"


def test_a_refresh_sends_nothing_until_the_board_changes(client, owner, url, capture):
    client.force_login(owner)
    shown = {"Shown-Version": client.get(url).context["version"]}
    assert client.get(url, headers=shown).status_code == 204

    capture("<script>alert(1)</script>")

    update = client.get(url, headers=shown).text
    assert "&lt;script&gt;" in update
    assert "<script" not in update


def test_a_refused_form_keeps_what_was_typed(client, owner, url, capture):
    client.force_login(owner)
    task = capture("First", external_id="GH-1")
    typed = {"title": "Second", "description": "Ten minutes of typing", "external_id": "GH-1"}

    repeated = client.post(f"{url}tasks/new/", typed)
    Task.objects.update(state="claimed")
    late = client.post(f"{url}tasks/{task.pk}/", typed)

    for response, said in [(repeated, "“First” already has this id"), (late, "has started")]:
        assert response.status_code == 422
        assert said in response.text
        assert "Ten minutes of typing" in response.text


@pytest.mark.parametrize("data", [{}, {"state": "claimed"}, {"index": "-1"}, {"index": "x"}])
def test_a_move_to_nowhere_is_refused(client, owner, url, capture, data):
    client.force_login(owner)
    response = client.post(f"{url}tasks/{capture().pk}/move/", data, headers={"HX-Request": "true"})
    assert response.status_code == 400


def test_an_archived_task_can_be_restored(client, owner, url, capture, titles):
    client.force_login(owner)
    task = capture("Someday", ready=True)
    client.post(f"{url}tasks/{task.pk}/archive/")
    assert titles() == {}
    assert "Someday" in client.get(f"{url}archived/").text

    client.post(f"{url}tasks/{task.pk}/restore/")

    assert titles() == {"backlog": ["Someday"]}


def test_only_an_owner_changes_pickup(client, project, owner, contributor):
    url = f"/projects/{project.pk}/settings/pickup/"
    values = {"max_active_runs": 7, "max_ready_per_heartbeat": 2}
    client.force_login(contributor)
    assert "Only an owner" in client.get(url).text
    assert client.post(url, values).status_code == 403

    client.force_login(owner)
    assert (
        "less than or equal to 20"
        in client.post(url, values | {"max_ready_per_heartbeat": 21}).text
    )
    client.post(url, values)
    assert Board.of(project).max_active_runs == 7


def test_a_viewer_only_looks_and_an_outsider_sees_nothing(
    client, url, viewer, outsider, capture, make_run
):
    task, run = f"tasks/{capture().pk}/", f"runs/{make_run(status='failed').pk}/"
    make_run(asks="review")
    writes = [
        *(task + verb for verb in ("", "move/", "archive/", "restore/", "delete/")),
        *(run + verb for verb in ("archive/", "retry/")),
        *("tasks/new/", "ready-all/", "ready-again/", "columns/done/archive/"),
    ]
    for user, reading, writing in [(outsider, 404, 404), (viewer, 200, 403)]:
        client.force_login(user)
        assert {client.get(url + path).status_code for path in ("", "archived/", task)} == {reading}
        data = {"title": "Mine", "state": "ready"}
        assert {client.post(url + path, data).status_code for path in writes} == {writing}
    page = client.get(url).text
    assert "hx-post" not in page
    assert ">Review<" not in page


def test_a_task_is_not_reached_through_another_project(client, outsider, capture):
    theirs = Project.objects.create(name="Theirs")
    theirs.memberships.create(user=outsider, role=Role.OWNER)
    client.force_login(outsider)
    assert client.get(f"/projects/{theirs.pk}/board/tasks/{capture().pk}/").status_code == 404


@pytest.mark.postgresql
def test_needs_you_lists_what_this_person_can_answer_oldest_first(
    owner, contributor, viewer, outsider, site_admin, make_run, django_assert_num_queries
):
    other = Project.objects.create(name="Other")
    other.memberships.create(user=contributor, role=Role.OWNER)
    make_run("review", asks="review")
    make_run("child", asks="question", parent=make_run(asks="workflow_child_work"))
    make_run("budget", asks="budget_exceeded")
    make_run("other", asks="budget_exceeded", project=other)
    make_run(asks="provider_retry", wake_at=timezone.now())
    make_run(asks="question").requests.update(closed_at=timezone.now())

    for user, expected in {
        owner: ["review", "child", "budget"],
        contributor: ["review", "child", "other"],
        site_admin: ["review", "child", "budget", "other"],
        viewer: [],
        outsider: [],
    }.items():
        assert [request.run.task for request in waiting_on(user)] == expected
        with django_assert_num_queries(1):
            assert waiting_on(user).count() == len(expected)


def test_needs_you_says_when_a_change_was_never_checked(client, owner, make_run):
    run = make_run(asks="review")
    step = run.steps.last()
    run.proofs.create(step=step, kind="checks", tree_hash=run.tree_hash, result="unverified")
    client.force_login(owner)

    assert "Unverified" in client.get("/needs-you/").text


def test_needs_you_shows_the_question_and_every_page_the_count(client, owner, make_run):
    run = make_run(asks="question", message="Which port?")
    client.force_login(owner)

    page = client.get("/needs-you/").text

    assert "Which port?" in page
    assert f'href="{run.get_absolute_url()}">Answer<' in page
    assert 'id="needs-you-count">1<' in client.get("/").text


@pytest.mark.parametrize("model_name", ["task", "board", "archivedrun"])
def test_the_admin_lists_the_boards_rows(client, site_admin, url, capture, make_run, model_name):
    capture()
    client.force_login(site_admin)
    client.post(f"{url}runs/{make_run(status='merged').pk}/archive/")
    assert client.get(f"/admin/board/{model_name}/").context["cl"].result_count == 1
