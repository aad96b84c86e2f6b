import re
from urllib.parse import urljoin

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from tests.support.runs import agreeable, path_of, review, verdict, work_on_threads, write
from workflows.editor.actions import open_draft
from workflows.library.entries import built_in_workflows, find_workflow

pytestmark = pytest.mark.slow


def settle(page):
    """Wait for every gesture's answer, and for the drawing to be fitted to it."""
    for _ in range(2):
        page.wait_for_selector("#editor:not([aria-busy=true])")
        page.evaluate("new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r)))")


def card(page, node_id):
    return page.locator(f'.graph-card[data-node="{node_id}"]')


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def on_edge(page, source, target):
    return page.locator(f'.graph-edge[data-from="{source}"][data-to="{target}"]').evaluate(
        """path => {
            const point = path.getPointAtLength(path.getTotalLength() / 2);
            const { x, y } = point.matrixTransform(path.getScreenCTM());
            return [x, y];
        }"""
    )


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()
    settle(page)


def click(page, name):
    page.get_by_role("button", name=name).last.click()
    settle(page)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settle(page)


def reach(page, text, key="Tab"):
    """Press a key until the focused control says this."""
    for _ in range(80):
        says = "(e => e.labels?.[0]?.innerText ?? e.innerText)(document.activeElement)"
        if page.evaluate(says).strip().startswith(text):
            return
        page.keyboard.press(key)
    raise AssertionError(f"{key} never reaches {text!r}")


@pytest.fixture
def workflows_page(sign_in, project, owner, start):
    return sign_in(owner, reverse("workflows:list", args=[project.pk]))


@pytest.fixture
def editor(sign_in, contributor, draft):
    page = sign_in(contributor, draft.get_absolute_url())
    settle(page)
    return page


@pytest.fixture
def assert_it_runs(project, owner, start, model):
    """The saved workflow fans out, is sent back once by its gate, and then lands."""

    def check():
        verdicts = iter(["request-changes", "approved"])

        def reply(request):
            if "submit_verdict" in request.tools and (word := next(verdicts, "")):
                return verdict(word)
            owed = re.search(r"You must write (\S+\.md)", request.text)
            if owed and request.body["messages"][-1]["role"] != "tool":
                return write(owed[1], "Found nothing.\n")
            return agreeable(request)

        model.respond_with(reply)
        assert find_workflow(project, "new-workflow").loaded.problems == ()
        run = start("new-workflow")
        work_on_threads()
        run.refresh_from_db()
        review(owner, run)
        lap = ["work", "fan-out", "fan-in"]
        assert [step for step in path_of(run) if not step.startswith("landing:")] == [
            *[*lap, "peer-review:request-changes"],
            *[*lap, "peer-review:approved", "done"],
        ]
        assert (run.status, run.children.count()) == ("merged", 4)
        assert (project.folder_path / "reports/second-branch.md").read_text() == "Found nothing.\n"

    return check


def test_a_gate_a_rework_loop_and_a_fan_are_built_by_mouse_alone(workflows_page, assert_it_runs):
    page = workflows_page
    page.get_by_role("button", name="New workflow").click()
    settle(page)

    def entry(preset):
        return middle(page.locator(f".editor-palette [data-preset={preset}]"))

    def port(node_id):
        return middle(page.locator(f"[data-port={node_id}]"))

    drag(page, entry("fan_out"), on_edge(page, "work", "done"))
    drag(page, entry("peer_review"), (660, 650))
    expect(card(page, "peer-review")).to_contain_text("Not connected")
    drag(page, port("fan-in"), middle(card(page, "peer-review")))
    drag(page, port("peer-review"), middle(card(page, "done")))
    click(page, re.compile("^approved The work"))
    drag(page, middle(card(page, "peer-review")), middle(card(page, "work")))
    click(page, re.compile("^request-changes The work"))
    click(page, "Save")
    click(page, "Save file")

    expect(page.locator("#editor-status")).to_have_text("Saved")
    assert_it_runs()


def test_a_gate_a_rework_loop_and_a_fan_are_built_by_keyboard_alone(workflows_page, assert_it_runs):
    page = workflows_page
    reach(page, "New workflow")
    press(page, "Enter")

    def choose(text):
        reach(page, text, "ArrowDown")
        press(page, "Enter")

    reach(page, "Done")
    press(page, "ArrowLeft", "n")
    choose("Fan out")
    press(page, "a")
    choose("Peer review")
    reach(page, "Fan in", "Shift+Tab")
    press(page, "c")
    choose("Peer review")
    reach(page, "Peer review")
    press(page, "c")
    choose("Done")
    choose("approved")
    press(page, "c")
    choose("Do the task")
    choose("request-changes")
    press(page, "Enter")
    page.keyboard.press("Control+a")
    page.keyboard.type("Second look")
    press(page, "Control+s", "Enter")

    expect(page.locator("#editor-status")).to_have_text("Saved")
    expect(card(page, "peer-review")).to_contain_text("Second look")
    assert_it_runs()


def test_typing_goes_on_undisturbed_while_the_draft_follows_and_survives_a_reload(editor, draft):
    card(editor, "work").click()
    label = editor.get_by_label("Label")
    label.press_sequentially("Sweep ")
    expect(card(editor, "work")).to_contain_text("Sweep")
    editor.keyboard.type("up")
    editor.get_by_label("Id", exact=True).fill("sweep")
    editor.get_by_label("Prompt").press_sequentially("Every corner.")
    card(editor, "done").click()
    settle(editor)
    editor.reload()

    expect(card(editor, "done")).to_have_attribute("aria-current", "true")
    draft.refresh_from_db()
    node = draft.loaded.workflow.node("sweep")
    assert (node.label, node.prompt) == ("Sweep up", "Every corner.")


def test_a_pause_in_a_first_name_does_not_cut_the_id_short(workflows_page):
    page = workflows_page
    page.get_by_role("button", name="New workflow").click()
    settle(page)

    page.get_by_label("Name", exact=True).fill("We")
    page.wait_for_timeout(1000)
    page.keyboard.type("ekly summary")
    press(page, "Tab")

    expect(page.get_by_label("Id", exact=True)).to_have_value("weekly-summary")


def test_the_yaml_tab_and_the_canvas_share_one_history(editor, file):
    before = file.read_bytes()
    card(editor, "work").click(button="right")
    click(editor, "Rename")
    editor.locator("dialog").get_by_label("Id").fill("sweep")
    press(editor, "Enter")
    editor.get_by_role("tab", name="YAML").click()
    text = editor.locator("#editor-ace")
    expect(text).to_contain_text("start: sweep")

    text.click()
    editor.keyboard.press("Control+End")
    editor.keyboard.type("a: b: c")
    expect(editor.locator("#editor-canvas")).to_have_class(re.compile("is-stale"))
    expect(card(editor, "sweep")).to_be_visible()
    expect(text.locator(".ace_gutter-cell.ace_error")).to_have_count(1)

    press(editor, "Control+z")
    expect(text).not_to_contain_text("a: b")
    press(editor, "Control+z")
    expect(card(editor, "work")).to_be_visible()
    editor.keyboard.press("Control+Home")
    editor.keyboard.type("#")
    press(editor, "Control+s", "Enter")
    assert file.read_bytes() == before.replace(b"# Keeps", b"## Keeps")


def test_an_edge_is_selected_changed_and_deleted_without_moving_the_view(editor, draft):
    click(editor, "Zoom in")
    drag(editor, (500, 600), (560, 660))
    view = editor.locator("#editor-world").get_attribute("style")
    editor.mouse.click(*on_edge(editor, "work", "done"))
    editor.get_by_label("To", exact=True).select_option("work")
    expect(card(editor, "work")).to_contain_text("Endless loop")
    assert editor.locator("#editor-world").get_attribute("style") == view
    click(editor, "Delete edge")
    expect(card(editor, "work")).to_contain_text("Leads nowhere")


def test_a_duplicate_opens_in_the_editor_and_takes_a_schedule(workflows_page, project):
    page = workflows_page
    page.get_by_role("button", name="More for Bug Fix").click()
    page.get_by_role("link", name="Duplicate").click()
    page.get_by_role("button", name="Duplicate").click()
    expect(card(page, "triage")).to_be_visible()
    page.get_by_role("button", name="Add schedule trigger").click()
    settle(page)
    page.get_by_label("Interval").select_option("weekly")
    page.get_by_label("Day of week").select_option("friday")
    page.get_by_label("Time of day").fill("17:30")
    press(page, "Control+s", "Enter")

    [schedule] = find_workflow(project, "bug-fix-copy").workflow.triggers
    assert (schedule.day_of_week, schedule.time_of_day) == ("friday", "17:30")


def test_every_built_in_is_whole_and_readable_without_zooming(
    workflows_page, live_server, project, owner
):
    page = workflows_page
    for entry in built_in_workflows():
        page.goto(live_server.url + open_draft(owner, project, text=entry.text).get_absolute_url())
        settle(page)
        assert int(page.locator("#editor-zoom").text_content().rstrip("%")) >= 95
        for node in entry.workflow.nodes:
            expect(card(page, node.id)).to_be_in_viewport(ratio=1)
        cut = "labels => labels.filter(e => e.scrollHeight > e.clientHeight + 2).length"
        assert page.locator(".graph-card strong").evaluate_all(cut) == 0


def test_a_step_can_be_added_and_saved_on_a_phone(editor, project):
    editor.set_viewport_size({"width": 390, "height": 844})
    settle(editor)
    card(editor, "work").click()
    click(editor, "Add next step")
    click(editor, "Human review")
    assert editor.evaluate("document.documentElement.scrollWidth") == 390
    click(editor, "Save")
    click(editor, "Save file")
    assert find_workflow(project, "tidy").workflow.follow("work").gate_kind == "human-review"


def test_an_input_and_a_condition_are_edited_in_the_inspector(editor, draft):
    def enter(where, label, text):
        editor.locator(where).get_by_label(label, exact=True).fill(text)
        press(editor, "Tab")

    click(editor, "Add input")
    enter("#inputs", "Key", "area")
    card(editor, "work").click()
    settle(editor)
    click(editor, "Add next step")
    click(editor, "Condition")
    enter("#editor-panels", "Key", "area")

    draft.refresh_from_db()
    workflow = draft.loaded.workflow
    assert (workflow.inputs[0].key, workflow.node("condition").key) == ("area", "area")


def test_a_step_is_searched_for_given_a_value_and_pasted_into_another_tab(
    editor, project, contributor
):
    card(editor, "work").click()
    settle(editor)
    press(editor, "n")
    editor.keyboard.type("each")
    expect(editor.locator("#editor-dialog .palette-item:visible")).to_have_count(1)
    press(editor, "Enter")
    card(editor, "each-item").click()
    settle(editor)
    row = editor.locator("[id$=-prompt-row]")
    row.get_by_label("Prompt").fill("Look into ")
    row.get_by_text("Insert a value").click()
    row.get_by_role("button", name="item").click()
    editor.keyboard.type(" today.")
    card(editor, "for-each").click()
    press(editor, "Control+c")
    expect(editor.locator("#editor-notices")).to_contain_text("Copied")

    other, tab = open_draft(contributor, project), editor.context.new_page()
    tab.goto(urljoin(editor.url, other.get_absolute_url()))
    settle(tab)
    card(tab, "work").click()
    press(tab, "Control+v")

    expect(card(tab, "fan-in")).to_be_visible()
    other.refresh_from_db()
    assert other.loaded.workflow.node("each-item").prompt == "Look into {{ item }} today."
