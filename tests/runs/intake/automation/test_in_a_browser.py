import pytest
from playwright.sync_api import expect

from tests.support.github_events import deliver, labeled
from workflows.library.entries import find_workflow
from workflows.triggers.wording import in_words


@pytest.mark.slow
def test_triggers_are_set_on_the_row_and_in_the_draft_then_activated_and_logged(
    sign_in, owner, project, author, connection
):
    def saved():
        return [in_words(each) for each in find_workflow(project, "notes").workflow.triggers]

    author()
    page = sign_in(owner, f"/projects/{project.pk}/workflows/")
    page.get_by_role("button", name="More for Notes").click()
    page.get_by_role("link", name="Add schedule").click()
    page.wait_for_load_state()
    page.get_by_label("Repeat").select_option("weekly")
    page.get_by_label("Day of week").wait_for()
    page.get_by_label("Time of day").fill("17:30")
    expect(page.locator("[data-slot]", has_text="17:30")).to_have_count(5)
    page.get_by_role("button", name="Save").click()

    page.get_by_role("button", name="More for Notes").click()
    page.get_by_role("link", name="Add event").click()
    page.wait_for_load_state()
    page.get_by_label("Only if").select_option("has_label")
    page.get_by_label("Any of").fill("bug\nregression")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="More for Notes").click()
    page.get_by_role("link", name="Edit event").wait_for()
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Edit", exact=True).click()
    page.wait_for_load_state()
    page.get_by_role("button", name="Edit event trigger").click()
    page.get_by_label("And", exact=True).select_option("is_not_labeled_with")
    page.locator("[name=values-1]").fill("blocked")
    page.get_by_label("Action", exact=True).select_option("labeled")
    expect(page.locator("#editor")).to_have_attribute("aria-busy", "false")
    page.get_by_role("button", name="Apply to the draft").click()
    expect(page.locator("#event-trigger")).to_contain_text("blocked")
    page.keyboard.press("Control+s")
    page.locator("#editor-dialog .button.primary").click()
    expect(page.get_by_text("Saved .agentweaver")).to_be_visible()
    assert saved() == [
        "Every Monday at 17:30 UTC",
        "On github.issues.labeled if (has label “bug” or has label “regression”) "
        "and is not labeled with “blocked”",
    ]

    page.locator("#event-trigger").get_by_role("link", name="automation").click()
    page.get_by_role("button", name="Activate").click()
    page.get_by_role("button", name="Add a webhook").click()
    expect(page.locator("#secret")).to_be_visible()
    for labels in (["bug"], ["bug"], ["bug", "blocked"]):
        deliver("issues", labeled(*labels))
    page.get_by_role("link", name="Firing log").click()
    expect(page.get_by_text("it has the label “blocked”")).to_be_visible()
    expect(page.get_by_role("link", name="Open the task")).to_have_count(1)
