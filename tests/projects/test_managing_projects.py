import shutil

import pytest
from django.urls import reverse

from projects import actions
from projects.models import Project
from projects.refusals import Refusal
from tests.support.repositories import Checkout


@pytest.fixture
def cloned(site_admin, checkout):
    checkout.git("branch", "release")
    return actions.create_project(
        site_admin, name="", origin="cloned", source_repository=str(checkout.path)
    )


def test_the_first_page_lists_only_the_readers_projects(client, project, viewer, outsider):
    client.force_login(viewer)
    assert "Notes" in client.get("/").text

    client.force_login(outsider)
    page = client.get("/").text
    assert "Notes" not in page
    assert "Start with a repository" in page


def test_without_a_model_the_first_page_says_how_to_add_one(client, site_admin, owner, settings):
    client.force_login(owner)
    assert "Ask a site admin to add one" in client.get("/").text
    client.force_login(site_admin)
    assert "Add a model" in client.get("/").text
    assert f'action="{reverse("runs:demo")}"' in client.get("/").text

    settings.AGENTWEAVER_MODEL = "ollama:small"
    assert "Add a model" not in client.get("/").text


def test_the_form_ignores_what_was_typed_for_another_origin(client, site_admin, checkout):
    client.force_login(site_admin)
    typed = {"origin": "local", "working_directory": checkout.path, "source_repository": "half"}

    response = client.post(reverse("projects:new"), typed)

    assert response.url == Project.objects.get(working_directory=checkout.path).get_absolute_url()


@pytest.mark.parametrize("origin", ["local", "demo"])
def test_the_form_takes_only_the_origins_that_it_offers(client, owner, checkout, origin):
    client.force_login(owner)
    typed = {"name": "A", "origin": origin, "working_directory": checkout.path}

    assert "Select a valid choice" in client.post(reverse("projects:new"), typed).text
    assert not Project.objects.exists()


@pytest.mark.parametrize("name", ["settings", "people", "push", "delete"])
def test_only_an_owner_changes_a_project(client, project, contributor, viewer, outsider, name):
    url = reverse(f"projects:{name}", args=[project.pk])
    typed = {"name": "Mine", "default_branch": "trunk", "username": "outsider", "role": 3}

    for user, status in [(contributor, 403), (viewer, 403), (outsider, 404)]:
        client.force_login(user)
        assert client.post(url, typed).status_code == status
    assert Project.objects.get().name == "Notes"


@pytest.mark.parametrize("name", ["settings", "people"])
def test_a_viewer_reads_settings_and_an_outsider_does_not(client, project, viewer, outsider, name):
    for user, status in [(viewer, 200), (outsider, 404)]:
        client.force_login(user)
        assert client.get(reverse(f"projects:{name}", args=[project.pk])).status_code == status


def test_changing_the_branch_leaves_the_users_checkout_where_it_is(
    client, project, owner, checkout
):
    checkout.git("branch", "release")
    client.force_login(owner)
    typed = {"name": "<b>Journal</b>", "default_branch": "release"}

    page = client.post(reverse("projects:settings", args=[project.pk]), typed, follow=True)

    project.refresh_from_db()
    assert (project.name, project.default_branch) == ("<b>Journal</b>", "release")
    assert "<b>Journal" not in page.text
    assert checkout.git("branch", "--show-current") == "trunk"


def test_the_branch_of_a_run_cannot_become_the_projects(project, owner, checkout):
    checkout.git("branch", "agentweaver/some-run")

    with pytest.raises(Refusal, match="that runs could land on"):
        actions.change_branch(owner, project, "agentweaver/some-run")
    assert actions.branches_of(project) == ["trunk"]


def test_an_unknown_branch_undoes_the_rename_too(project, owner):
    with pytest.raises(Refusal, match="no branch gone"):
        actions.update_project(owner, project, name="Journal", default_branch="gone")
    assert Project.objects.get().name == "Notes"


def test_a_clone_can_move_to_a_remote_branch_and_push_it(cloned, site_admin, checkout):
    actions.change_branch(site_admin, cloned, "release")
    landed = Checkout(cloned.path)
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
    landed.git(*identity, "commit", "--quiet", "--allow-empty", "--message", "Landed")

    actions.push(site_admin, cloned)

    assert checkout.git("rev-parse", "release") == landed.head


def test_a_push_never_overwrites_the_remote(cloned, site_admin, checkout):
    theirs = checkout.commit({"new": "theirs"})
    checkout.git("switch", "--quiet", "release")

    with pytest.raises(Refusal, match="rejected"):
        actions.push(site_admin, cloned)
    assert checkout.git("rev-parse", "trunk") == theirs


def test_an_empty_repository_is_offered_a_first_commit(client, site_admin, tmp_path):
    empty = Checkout.create(tmp_path / "empty", branch="develop")
    empty.write({"draft.txt": "mine"})
    project = actions.create_project(
        site_admin, name="", origin="local", working_directory=str(empty.path)
    )
    client.force_login(site_admin)
    assert "Make a first commit" in client.get(reverse("projects:settings", args=[project.pk])).text

    client.post(reverse("projects:first_commit", args=[project.pk]))

    assert empty.git("rev-list", "--count", "develop") == "1"
    assert empty.git("status", "--porcelain") == "?? draft.txt"


def test_a_renamed_branch_is_not_replaced_by_an_empty_one(project, owner, checkout):
    checkout.git("branch", "--move", "main")

    with pytest.raises(Refusal, match="already has commits"):
        actions.create_first_commit(owner, project)


def test_a_project_whose_repository_is_gone_says_so(client, project, owner, checkout):
    shutil.rmtree(checkout.path)
    client.force_login(owner)

    assert "Repository missing" in client.get("/").text
    assert "cannot be read" in client.get(reverse("projects:settings", args=[project.pk])).text


def test_deleting_keeps_even_a_repository_that_we_made(
    client, owner, django_capture_on_commit_callbacks
):
    project = actions.create_project(owner, name="Shop", origin="blank")
    (project.data_directory / "cache").mkdir(parents=True)
    client.force_login(owner)

    with django_capture_on_commit_callbacks(execute=True):
        page = client.post(reverse("projects:delete", args=[project.pk]), follow=True)

    assert f"stays at {project.path}" in page.text
    assert Checkout(project.path).head
    assert not project.data_directory.exists()
    assert not Project.objects.exists()
