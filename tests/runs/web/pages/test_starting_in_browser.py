import pytest
from playwright.sync_api import expect

from runs.models import Run
from tests.support.attachments import noise, png
from tests.support.page_checks import faults_of

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("width", [1280, 390])]

HAND_OVER = """(element, [type, name, bytes]) => {
  const data = new DataTransfer();
  data.items.add(new File([new Uint8Array(bytes)], name));
  const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
  element.dispatchEvent(new (type === "paste" ? ClipboardEvent : DragEvent)(type, options));
}"""


def picked(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


@pytest.fixture
def form(transactional_db, start, visit, owner, project, checkout, settings, width):
    settings.AGENTWEAVER_REPOSITORY_ROOTS = [checkout.path]
    checkout.git("branch", "release")
    checkout.write({"mine.txt": "Mine\n"})
    page = visit(owner, project)
    page.set_viewport_size({"width": width, "height": 900})
    page.get_by_label("Task").fill("Mend the header")
    return page.get_by_role("form", name="New run")


def test_files_are_picked_dropped_and_pasted_and_outlast_a_refusal(form, checkout):
    page, task, files = form.page, form.get_by_label("Task"), form.locator("a.file-card")
    with page.expect_file_chooser() as chooser:
        form.get_by_role("button", name="Attach", exact=True).click()
    chooser.value.set_files([picked("big.png", noise(900)), picked("wrong.txt", b"Wrong")])
    task.evaluate(HAND_OVER, ["paste", "image.png", list(png())])
    task.evaluate(HAND_OVER, ["drop", "<b>error.log", list(b"Traceback")])
    task.evaluate(HAND_OVER, ["drop", "archive.zip", [80, 75, 0, 0]])
    expect(form.get_by_role("alert")).to_contain_text("Agents cannot read archive.zip")
    form.get_by_role("button", name="Remove wrong.txt").click()
    expect(files).to_have_count(3)

    form.get_by_text("Options").click()
    form.get_by_label("Branch").select_option("release")
    checkout.git("branch", "--move", "release", "released")
    form.get_by_role("button", name="Start run").click()
    expect(form).to_contain_text("has no branch release. Did you mean")
    expect(files).to_contain_text(["big.png", "image.png", "b error.log"])
    form.get_by_label("Branch").select_option("released")
    form.get_by_role("button", name="Start run").click()

    expect(page.locator("#run-byline")).to_contain_text("on released")
    assert [each.name for each in Run.objects.get().attached_files()] == [
        "big.png",
        "image.png",
        "b error.log",
    ]


def test_a_form_that_is_sent_during_an_upload_waits_for_it(form):
    held = []
    form.page.route("**/attachments/", lambda route: held.append(route))
    with form.page.expect_request("**/attachments/"):
        form.get_by_label("Task").evaluate(HAND_OVER, ["paste", "image.png", list(png())])

    form.get_by_role("button", name="Start run").click()
    expect(form).to_contain_text("Uploading")
    held[0].continue_()

    form.page.wait_for_url("**/runs/*/")
    assert Run.objects.get().attachments.get().name == "image.png"


def test_a_run_is_started_from_uncommitted_work(form, checkout):
    form.get_by_label("Start from my uncommitted work").check()
    form.get_by_label("Attach files").set_input_files([picked("shot.png", png())])
    expect(form.locator("a.file-card")).to_be_visible()
    assert faults_of(form.page) == []

    form.get_by_role("button", name="Start run").click()

    form.page.wait_for_url("**/runs/*/")
    assert checkout.git("diff", "--name-only", *Run.objects.get().diff_range) == "mine.txt"
