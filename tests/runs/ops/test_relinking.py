import pytest
from playwright.sync_api import expect

from runs.actions import cancel_run
from runs.models import Run
from tests.support.repositories import Checkout
from tests.support.runs import review, work


@pytest.fixture(autouse=True)
def roots(settings, tmp_path):
    settings.AGENTWEAVER_REPOSITORY_ROOTS = [tmp_path]


@pytest.fixture
def relink(api, project, owner):
    def send(folder, user=owner):
        body = {"working_directory": str(folder)}
        return api(user).post(f"/api/projects/{project.pk}/relink", body, format="json")

    return send


def move(checkout):
    return Checkout(checkout.path.rename(checkout.path.with_name("moved")))


def test_a_run_in_review_lands_in_the_moved_repository(in_review, checkout, owner, relink):
    moved = move(checkout)

    assert relink(moved.path).json()["working_directory"] == str(moved.path)

    assert review(owner, Run.objects.get(pk=in_review.pk)).status == "merged"
    assert moved.git("show", "trunk:hello.txt") == "Hello"
    assert len(moved.git("worktree", "list").splitlines()) == 1


def test_a_new_clone_does_once_no_run_needs_the_old_one(in_review, checkout, owner, relink):
    clone = checkout.path.with_name("clone")
    checkout.git("clone", "--quiet", "--single-branch", checkout.path.as_uri(), str(clone))
    move(checkout)
    assert "lacks the work of the unfinished run" in relink(clone).text

    cancel_run(owner, in_review)
    work(in_review)

    assert relink(clone).status_code == 200


def test_only_a_missing_repository_is_replaced_and_only_by_its_like(checkout, project, relink):
    other = Checkout.create(checkout.path.with_name("other"), {"a": ""})
    other.git("branch", "--move", "elsewhere")
    assert relink(other.path).status_code == 409
    move(checkout)
    assert "has no branch trunk" in relink(other.path).text
    assert "There is no folder" in relink(checkout.path).text
    project.refresh_from_db()
    assert project.path == checkout.path


def test_it_takes_an_owner_who_may_use_the_folder(
    checkout, relink, contributor, viewer, outsider, settings
):
    moved = move(checkout).path
    answers = [relink(moved, user).status_code for user in (contributor, viewer, outsider)]
    assert answers == [403, 403, 404]
    settings.AGENTWEAVER_REPOSITORY_ROOTS = []
    assert relink(moved).status_code == 403


@pytest.mark.slow
def test_the_settings_page_leads_to_relinking(sign_in, owner, project, checkout):
    moved = move(checkout)
    page = sign_in(owner, f"/projects/{project.pk}/settings/")

    page.get_by_role("link", name="relink it").click()
    page.get_by_label("New folder").fill(str(checkout.path))
    page.get_by_role("button", name="Relink").click()
    expect(page.get_by_role("main")).to_contain_text("There is no folder")
    page.get_by_label("New folder").fill(str(moved.path))
    page.get_by_role("button", name="Relink").click()

    expect(page.locator("#findings")).to_contain_text("Runs start from trunk")
