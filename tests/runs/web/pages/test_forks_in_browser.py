import pytest
from playwright.sync_api import expect

from tests.runs.web.pages.server import work_aside
from tests.support.model_server import say
from tests.support.runs import write

pytestmark = pytest.mark.slow


def test_a_person_forks_a_step_and_compares_the_two_changes(
    transactional_db, in_review, visit, owner, model
):
    model.script(write("hello.txt", "Good morning\n"), say("Greeted more warmly."))
    step = in_review.steps.first()
    page = visit(owner, in_review)

    page.get_by_role("tab", name="Activity").click()
    page.locator(f"#step-{step.pk}-heading").click()
    page.get_by_role("link", name="Fork from here").click()
    page.get_by_label("The step's prompt").fill("Be warm.")
    page.get_by_label("Model").fill("compatible:other")
    page.get_by_role("button", name="Start the fork").click()
    expect(page.locator("#run-byline")).to_contain_text("as a fork of")
    work_aside(step.forks.get())
    expect(page.get_by_role("button", name="Approve")).to_be_visible(timeout=20_000)
    page.get_by_role("link", name="Compare").click()

    first, second = page.locator("#changes-first"), page.locator("#changes-second")
    expect(first).to_contain_text("Hello")
    expect(second).to_contain_text("Good morning")
    expect(page.locator(".comparison")).to_contain_text("compatible:other")
    assert first.bounding_box()["y"] == second.bounding_box()["y"]
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
