import pytest
from playwright.sync_api import expect

from runs.actions import review_run, start_run
from tests.runs.web.pages.server import work_aside
from tests.support.attachments import attached, png
from tests.support.runs import write

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("width", [1280, 390])
def test_a_run_shows_its_files_and_a_follow_up_adds_one(
    transactional_db, start, model, visit, owner, project, width
):
    model.script(write("hello.txt", "Hello\n"))
    run = start_run(owner, project, "Fix", given=attached(owner, project, {"a.png": png()}))
    work_aside(run)
    page = visit(owner, run)
    page.set_viewport_size({"width": width, "height": 900})
    expect(page.locator("#given img")).to_have_js_property("naturalWidth", 40)
    review_run(owner, run, "approved")
    work_aside(run)

    page.get_by_text("Follow up", exact=True).click()
    page.get_by_label("What should happen next?").fill("Still wrong")
    log = {"name": "error.log", "mimeType": "text/plain", "buffer": b"Traceback"}
    page.get_by_label("Attach files").set_input_files([log])
    page.get_by_role("button", name="Continue").click()

    expect(page.locator("#given a")).to_contain_text(["a.png", "error.log"])
