"""Undoing a run from its page, and over REST."""

import pytest
from playwright.sync_api import expect

from runs.actions import revert_run, review_run
from runs.models import Run
from tests.runs.web.pages.server import work_aside
from tests.support.runs import review, work, write


@pytest.mark.whole_runs
def test_rest_starts_one_revert_for_a_contributor(
    in_review, api, owner, contributor, viewer, outsider
):
    route = f"/api/runs/{in_review.pk}/revert"
    assert api(contributor).post(route).json()["error"] == "run_not_revertible"
    review(owner, in_review)
    assert [api(user).post(route).status_code for user in (outsider, viewer)] == [404, 403]

    made, again = api(contributor).post(route), api(owner).post(route)

    revert = in_review.revert_runs.get()
    assert (made.status_code, made.json()["run_id"], revert.created_by) == (
        201,
        str(revert.pk),
        contributor,
    )
    assert (again.status_code, again.json()["run_id"]) == (409, str(revert.pk))


@pytest.mark.whole_runs
def test_the_page_offers_it_while_the_change_stands(
    in_review, client, owner, viewer, outsider, checkout
):
    run = review(owner, in_review)

    def is_offered(user=owner):
        client.force_login(user)
        return 'id="revert"' in client.get(run.get_absolute_url()).text

    assert (is_offered(), is_offered(viewer)) == (True, False)
    assert client.post(f"/runs/{run.pk}/revert/").status_code == 403
    client.force_login(outsider)
    assert client.post(f"/runs/{run.pk}/revert/").status_code == 404
    revert = work(revert_run(owner, run))
    assert not is_offered()
    review(owner, revert, "declined")
    assert is_offered()
    review(owner, work(revert_run(owner, run)))
    assert not is_offered()
    checkout.git("reset", "--hard", "HEAD^")
    assert is_offered()


@pytest.mark.slow
@pytest.mark.parametrize("width", [1280, 390])
def test_a_person_confirms_reviews_and_finds_both_runs(visit, page, start, model, owner, width):
    model.script(write("hello.txt", "Hello\n"))
    run = work_aside(start())
    review_run(owner, run, "approved")
    page.set_viewport_size({"width": width, "height": 800})
    visit(owner, work_aside(run))
    button = page.get_by_role("button", name="Revert", exact=True)

    page.once("dialog", lambda dialog: dialog.dismiss())
    button.click()
    assert Run.objects.count() == 1
    page.once("dialog", lambda dialog: dialog.accept())
    with page.expect_navigation():
        button.click()
    revert = work_aside(run.revert_runs.get())
    expect(page.get_by_role("heading", level=1)).to_contain_text('Revert "Add a greeting"')
    with page.expect_navigation():
        page.get_by_role("button", name="Approve", exact=True).click()
    work_aside(revert)
    page.locator("#revert-of a").click()

    expect(page.locator("#reverted-by")).to_contain_text("It was reverted")
    expect(button).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == width
