import pytest
from playwright.sync_api import expect

from runs.actions import review_run
from runs.models import Run
from tests.runs.web.pages.server import work_aside
from tests.support.model_server import call
from tests.support.page_checks import faults_of
from tests.support.runs import write
from tests.workflows.editor.test_in_a_browser import card, settle
from tests.workflows.sources import MINIMAL
from workflows.editor.actions import open_draft

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("start")]
expect.set_options(timeout=20_000)


@pytest.fixture
def editor(visit, owner, project):
    def open_editor(field=""):
        fields = f"type: prompt\n    {field}\n    prompt: Write on {{{{ topic }}}}."
        text = MINIMAL.replace("type: prompt", fields) + "inputs: [{key: topic, required: true}]\n"
        page = visit(owner, open_draft(owner, project, text=text))
        settle(page)
        return page

    return open_editor


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def test_a_run_is_followed_and_answered_on_the_canvas(editor, model, owner):
    page = editor()
    panel = page.get_by_role("region", name="The run")
    model.script(call("ask_question", question="Green or black?"), write("tea.txt", "Tea\n"))
    press(page, "Run")
    page.get_by_label("Topic").fill("tea")
    press(page.get_by_role("dialog"), "Run")
    expect(panel).to_contain_text("Waiting for a worker")

    run = work_aside(Run.objects.get())
    expect(card(page, "work")).to_contain_text("Needs an answer")
    page.get_by_label("Answer", exact=True).fill("Green")
    page.reload()
    expect(card(page, "work")).to_contain_text("Needs an answer")
    expect(page.get_by_label("Answer", exact=True)).to_have_value("Green")
    assert faults_of(page) == []
    press(page, "Send answer")
    expect(panel).not_to_contain_text("Green or black?")

    press(page, "Zoom in")
    page.get_by_role("tab", name="Inspector").click()
    page.get_by_label("Description").first.press_sequentially("Half a tho")
    settle(page)
    zoom = page.locator("#editor-world").get_attribute("style")
    work_aside(run)
    expect(card(page, "work")).to_contain_text("Done")
    page.keyboard.type("ught")
    expect(page.get_by_label("Description").first).to_have_value("Half a thought")
    assert page.locator("#editor-world").get_attribute("style") == zoom

    press(page, "Needs review")
    expect(panel.get_by_role("link", name="Review")).to_have_attribute(
        "href", run.get_absolute_url()
    )
    review_run(owner, run, "approved")
    work_aside(run)
    expect(card(page, "done")).to_contain_text("Merged")
    press(page, "Clear the run from the canvas")
    expect(card(page, "done")).not_to_contain_text("Merged")


def test_a_step_is_tried_twice_with_the_same_samples(editor, model):
    page = editor("outputs: [{key: blend}]")
    panel = page.get_by_role("region", name="The run")
    for number in (1, 2):
        result = call("submit_result", outputs={"blend": "Assam"}, report=f"Wrote draft {number}.")
        model.script(write(f"tea-{number}.txt", "Tea\n"), result)
        card(page, "work").click()
        page.get_by_role("tabpanel").get_by_role("button", name="Try this step").click()
        if number == 1:
            page.get_by_role("dialog").get_by_label("Topic").fill("tea")
        page.get_by_role("dialog").get_by_role("button", name="Try", exact=True).dblclick()
        expect(panel).to_contain_text("Waiting for a worker")
        settle(page)
        assert Run.objects.count() == number
        assert work_aside(Run.objects.first()).inputs == {"topic": "tea"}
        for text in (f"Wrote draft {number}.", f"tea-{number}.txt", "Assam", "tokens"):
            expect(panel).to_contain_text(text)
        expect(card(page, "work")).to_contain_text("Done")
    expect(page.locator("#unsent-stranded")).to_be_hidden()
