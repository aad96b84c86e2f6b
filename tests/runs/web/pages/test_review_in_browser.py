"""The reviewer's jobs, on a laptop and on a phone."""

import pytest
from playwright.sync_api import expect

from runs.actions import ask_author, edit_file
from runs.actions.taking_over import worktree_path
from tests.runs.web.pages.server import work_aside
from tests.support.browser import unsent_texts
from tests.support.model_server import call, calls, say
from tests.support.runs import write

pytestmark = pytest.mark.slow

CODE = "".join(f"value_{number} = {number}\n" for number in range(1, 121))


@pytest.fixture(params=[1280, 390], autouse=True)
def width(request, page):
    page.set_viewport_size({"width": request.param, "height": 800})
    return request.param


@pytest.fixture
def run(start, model):
    report = "Added the values.\n\n```commit\nAdd values\n\nThey were missing.\n```"
    model.script(calls(write("values.py", CODE), write("scratch.txt", "Junk\n")), say(report))
    return work_aside(start())


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def tab(page, name):
    return page.get_by_role("tab", name=name)


def press(page, name):
    with page.expect_navigation():
        button(page, name).click()


def post(page, name):
    with page.expect_response(lambda response: response.status == 204):
        button(page, name).click()


def test_the_decision_stays_in_sight_on_every_tab_and_nothing_is_cut_off(visit, run, owner, width):
    page = visit(owner, run)
    expect(tab(page, "Changes")).to_have_attribute("aria-selected", "true")
    button(page, "Comment on line 120").scroll_into_view_if_needed()
    place = page.evaluate("scrollY")

    for name, text in {"Activity": "Timeline", "Plan and graph": "Pinned", "Cost": "Usage"}.items():
        tab(page, name).click()
        expect(page.get_by_role("tabpanel")).to_contain_text(text)
        expect(button(page, "Approve")).to_be_in_viewport(ratio=1)
        assert page.evaluate("document.documentElement.scrollWidth") == width
        if width == 1280:
            cut_off = "[...document.querySelectorAll('.graph-canvas, .table-scroll')]"
            assert not page.evaluate(f"{cut_off}.some(e => e.scrollWidth > e.clientWidth)")

    page.keyboard.press("ArrowRight")
    expect(tab(page, "Changes")).to_be_focused()
    assert page.evaluate("scrollY") == place
    tab(page, "Cost").click()
    page.reload()
    expect(tab(page, "Cost")).to_have_attribute("aria-selected", "true")


def test_an_answer_stands_beside_its_line_in_the_next_review(visit, run, owner, model):
    page = visit(owner, run)
    page.locator("[data-path='values.py']").get_by_label("Comment on line 3", exact=True).click()
    page.keyboard.type("Why <b>three</b>?")
    press(page, "Request changes")
    model.script(
        write("values.py", "# Values\n" + CODE.replace("_3 = 3", "_3 = 30")),
        say("Done.\n\n## Comment 1\nIt is thirty now."),
    )
    work_aside(run)

    tab(page, "Changes").click()
    thread = page.locator("#changes .thread:visible")
    expect(thread).to_contain_text("Why <b>three</b>?")
    expect(thread).to_contain_text("It is thirty now.")
    expect(thread).to_contain_text("The line was value_3 = 3")


def test_a_question_is_answered_live_and_other_comments_stay_as_typed(visit, run, owner, model):
    page = visit(owner, run)
    file = page.locator("[data-path='values.py']")
    file.get_by_label("Comment on line 2", exact=True).click()
    page.keyboard.type("For later")
    file.get_by_label("Comment on line 5", exact=True).click()
    page.keyboard.type("Why five?")
    with page.expect_response(lambda response: response.status == 204):
        button(page, "Ask now").last.click()
    expect(page.locator("#changes .thread")).to_contain_text("Waiting for the answer")

    model.script(say("It follows four."), say("All of them."))
    work_aside(run)

    expect(page.locator("#changes .thread")).to_contain_text("It follows four.")
    expect(page.get_by_text("With 1 line comment")).to_be_visible()
    page.get_by_label("Feedback").fill("Which are used?")
    post(page, "Ask")
    work_aside(run)
    expect(page.locator("#comments").get_by_text("All of them.")).to_be_visible()
    expect(page.get_by_label("Feedback")).to_have_value("")
    expect(page.locator(".diff-comment textarea")).to_have_value("For later")


def test_a_file_is_edited_another_dropped_and_the_commit_reworded(visit, run, owner, checkout):
    page = visit(owner, run)
    expect(page.get_by_label("Commit message")).to_have_value("Add values\n\nThey were missing.")
    post(page, "Drop scratch.txt from the change")
    button(page, "Edit values.py").click()
    box = page.get_by_role("dialog").get_by_role("textbox")
    expect(box).to_have_value(CODE)
    box.fill("\nvalue = 1\n")
    post(page, "Save the edit")
    expect(page.locator("#file-edits")).to_contain_text("Edited by")
    expect(button(page, "Approve")).to_have_count(0)
    page.get_by_label("Commit message").fill("Add one value")

    press(page, "Check my edits")
    work_aside(run)
    tab(page, "Changes").click()
    expect(page.get_by_label("Commit message")).to_have_value("Add one value")
    press(page, "Approve")

    assert work_aside(run).status == "merged"
    assert checkout.git("show", "--format=%s", "--name-only") == "Add one value\n\nvalues.py"
    assert (checkout.path / "values.py").read_bytes() == b"\nvalue = 1\n"


def test_decline_asks_first(visit, run, owner):
    page = visit(owner, run)
    button(page, "Decline").click()
    button(page, "Keep reviewing").click()
    assert run.pending_request()

    button(page, "Decline").click()
    press(page, "Decline the work")

    assert work_aside(run).status == "declined"


def test_a_run_is_taken_over_and_handed_back_with_a_note(visit, run, owner, model, width):
    page = visit(owner, run)
    press(page, "Take over")
    path = worktree_path(work_aside(run))
    expect(page.get_by_text(str(path))).to_be_visible()
    expect(button(page, "Approve")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == width

    (path / "mine.txt").write_text("Mine\n")
    page.get_by_label("Note for the agents").fill("Finish mine.txt")
    press(page, "Hand back")
    asked = len(model.requests)
    work_aside(run)

    assert "Finish mine.txt" in model.requests[asked].last
    tab(page, "Changes").click()
    expect(page.locator("#changes")).to_contain_text("mine.txt")


def test_the_bar_leads_to_a_question_from_far_down_the_page(visit, start, model, owner):
    reads = [call("read_file", path="README.md", start_line=n) for n in range(1, 30)]
    model.script(calls(*reads), call("ask_question", question="Which?"))
    page = visit(owner, work_aside(start()))
    page.mouse.wheel(0, 5000)
    expect(page.get_by_label("Answer", exact=True)).not_to_be_in_viewport()

    button(page, "Needs an answer").click()

    expect(page.get_by_label("Answer", exact=True)).to_be_focused()


def test_another_reviewers_question_and_edit_reach_an_open_page(
    visit, run, owner, contributor, model
):
    page = visit(owner, run)
    button(page, "Edit values.py").click()
    page.get_by_role("dialog").get_by_role("textbox").fill("Mine\n")
    model.script(say("Because."))
    ask_author(contributor, run, "Why?", path="values.py", line=2)
    edit_file(contributor, work_aside(run), "values.py", "Theirs\n")

    button(page, "Save the edit").click()

    expect(page.get_by_text("has changed values.py in this review")).to_be_visible()
    page.get_by_role("dialog").get_by_role("button", name="Cancel").click()
    expect(page.locator("#changes .thread")).to_contain_text("Because.")
    assert unsent_texts(page) == []
