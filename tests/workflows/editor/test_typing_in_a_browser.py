"""What is typed into the editor outlives another tab, a reload and a lost connection."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import unsent_texts
from tests.workflows.editor.test_in_a_browser import settle

pytestmark = pytest.mark.slow


@pytest.fixture
def editor(sign_in, contributor, draft):
    page = sign_in(contributor, draft.get_absolute_url())
    page.on("dialog", lambda dialog: dialog.accept())
    settle(page)
    return page


def type_yaml(page, where, text):
    page.get_by_role("tab", name="YAML").click()
    settle(page)
    page.locator("#editor-ace").click()
    page.keyboard.press(where)
    page.keyboard.insert_text(text)


def status(page):
    return page.locator(".page-title .state:visible")


def test_yaml_typed_in_a_stale_tab_covers_nothing_and_can_be_merged(editor, draft, do, file):
    editor.get_by_role("tab", name="YAML").click()
    settle(editor)
    do("set_field", part="workflow", field="name", value="First tab")
    do("save", digest=draft.saved_digest)

    editor.locator("#editor-ace").click()
    editor.keyboard.press("Control+End")
    with editor.expect_response("**/gestures/"):
        editor.keyboard.insert_text("# Second tab")
    draft.refresh_from_db()
    assert draft.name == "First tab"

    editor.reload()
    expect(editor.locator("#editor-conflict ins")).to_contain_text("name: First tab")
    expect(editor.locator("#editor-ace")).to_contain_text("# Second tab")
    expect(status(editor)).to_have_text("Not saved")
    editor.get_by_role("button", name="Keep both changes").click()
    expect(editor.locator("#editor-ace")).to_contain_text("First tab")
    expect(editor.locator("#editor-conflict")).to_be_hidden()
    draft.refresh_from_db()
    assert draft.name == "First tab"
    assert draft.text.endswith("# Second tab")


def test_a_field_typed_in_a_stale_tab_is_kept(editor, draft, do):
    name = editor.get_by_label("Name", exact=True)
    do("set_field", part="workflow", field="name", value="First tab")
    editor.get_by_label("Description").fill("Sweeps up")
    editor.get_by_label("Description").blur()
    settle(editor)
    draft.refresh_from_db()
    assert (draft.name, draft.loaded.sketch.description) == ("First tab", "Sweeps up")

    do("set_field", part="workflow", field="name", value="First tab again")
    name.fill("Second tab")
    name.press("Enter")
    expect(editor.locator(".field .unsent")).to_contain_text("Second tab")
    expect(name).to_have_value("First tab again")
    editor.reload()
    editor.get_by_role("button", name="Use mine").click()
    expect(editor.get_by_role("heading", level=1)).to_have_text("Second tab")


def test_with_the_network_down_it_says_so_and_tries_again(editor, draft, browser_problems):
    expect(status(editor)).to_have_text("Saved")
    editor.context.set_offline(True)
    editor.get_by_label("Description").fill("Sweeps up")
    expect(status(editor)).to_contain_text("No connection")
    editor.context.set_offline(False)
    expect(status(editor)).to_have_text("Unsaved draft")

    editor.route(
        "**/gestures/", lambda r: r.abort() if "retype" in r.request.post_data else r.fallback()
    )
    type_yaml(editor, "Control+End", "# Offline")
    expect(status(editor)).to_contain_text("No connection")
    editor.reload()
    expect(editor.locator("#editor-ace")).to_contain_text("# Offline")
    editor.unroute("**/gestures/")
    expect(status(editor)).to_have_text("Unsaved draft")

    draft.refresh_from_db()
    assert draft.loaded.sketch.description == "Sweeps up"
    assert draft.text.endswith("# Offline")
    assert unsent_texts(editor) == []
    assert all("net::ERR" in each or "htmx:" in each for each in browser_problems)
    browser_problems.clear()
