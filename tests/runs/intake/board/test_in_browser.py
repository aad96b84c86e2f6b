import pytest
from playwright.sync_api import Expect

from runs.intake.board import actions
from tests.support.coordination import Team, writes
from tests.support.server import PATIENCE_SECONDS

pytestmark = pytest.mark.slow

expect = Expect()


@pytest.fixture
def open_board(sign_in, project, owner):
    return lambda: sign_in(owner, f"/projects/{project.pk}/board/")


def cards(page, stage):
    return page.locator(f"#cards-{stage} .board-card-title")


def drag(page, title, target):
    """Holds the card over the top of the target. The caller lets go."""
    page.get_by_role("button", name=title, exact=True).hover()
    page.mouse.down()
    box = target.bounding_box()
    page.mouse.move(box["x"] + 60, box["y"] + 8, steps=12)
    expect(page.locator(".sortable-fallback")).to_be_visible()


@pytest.mark.usefixtures("migrated")
def test_a_card_becomes_a_merged_change(installation, model, checkout, page):
    team = Team()
    team.does = {"Do a.": writes(hello="Hello\n")}
    model.respond_with(team)
    installation.environment |= model.environment()
    server = installation.serve()
    server.api("projects", {"origin": "local", "working_directory": str(checkout.path)})
    patiently = {"timeout": PATIENCE_SECONDS * 1000}
    page.goto(server.link)
    page.locator("button[name=skip]").click()
    page.get_by_role("link", name="checkout").click()
    page.get_by_role("link", name="Board", exact=True).click()

    page.get_by_role("button", name="New task").click()
    page.get_by_label("Title").fill("Add a greeting")
    page.get_by_role("button", name="Add to Backlog").click()
    page.get_by_role("link", name="Pickup settings").click()
    page.get_by_label("Confirm the outcome automatically").check()
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Board", exact=True).click()
    drag(page, "Add a greeting", page.locator("#cards-ready"))
    expect(cards(page, "ready")).to_have_count(1)
    page.mouse.up()

    expect(cards(page, "human-review")).to_have_text(["Add a greeting"], **patiently)
    expect(page.locator("#needs-you-count")).to_have_text("1")
    page.get_by_role("link", name="Review", exact=True).click()
    page.get_by_role("button", name="Approve", exact=True).click()
    expect(page.locator("#run-status")).to_have_text("Merged", **patiently)
    page.get_by_role("link", name="Board", exact=True).click()

    expect(page.locator("#cards-done")).to_contain_text("Merged")
    assert checkout.git("show", "trunk:hello.txt") == "Hello"


def test_a_drag_outlasts_a_refresh_and_is_saved(open_board, capture, make_run, titles):
    for title in ("First", "Second"):
        capture(title)
    page = open_board()

    drag(page, "Second", page.locator("#cards-backlog"))
    expect(cards(page, "backlog")).to_have_text(["Second", "First"])
    make_run()
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    page.wait_for_timeout(500)
    expect(cards(page, "backlog")).to_have_text(["Second", "First"])
    page.mouse.up()

    expect(cards(page, "active")).to_have_count(1)
    assert titles()["backlog"] == ["Second", "First"]
    expect(page.locator("#task-dialog")).to_be_hidden()


def test_a_refused_drag_says_why_and_puts_the_board_right(open_board, project, capture, make_run):
    capture("Taken", ready=True)
    page = open_board()
    drag(page, "Taken", page.locator("#cards-backlog"))
    expect(cards(page, "backlog")).to_have_count(1)
    project.tasks.update(state="claimed", run=make_run())

    page.mouse.up()

    expect(page.locator("#toasts")).to_contain_text("This task has started")
    expect(cards(page, "active")).to_have_text(["Taken"])
    expect(cards(page, "backlog")).to_have_count(0)


def test_the_keyboard_does_what_a_drag_does_and_keeps_its_place(open_board, capture):
    for title in ("First", "Second"):
        capture(title)
    page = open_board()
    menu = page.get_by_role("button", name="Actions for First")

    menu.focus()
    for key in ("Enter", "ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(cards(page, "backlog")).to_have_text(["Second", "First"])
    expect(menu).to_be_focused()

    for key in ("Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(cards(page, "ready")).to_have_text(["First"])
    expect(menu).to_be_focused()


def test_on_a_phone_a_refresh_moves_neither_scroll_nor_typing(open_board, owner, capture, make_run):
    tasks = [capture(f"Task {number}") for number in range(20)]
    page = open_board()
    page.set_viewport_size({"width": 390, "height": 800})
    card = page.get_by_role("button", name="Task 12", exact=True)
    card.evaluate("card => card.scrollIntoView({block: 'center'})")
    card.click()
    expect(page.get_by_label("Title")).to_be_focused()
    page.get_by_label("Description").fill("Half a thought")
    card.element_handle().wait_for_element_state("stable")
    before = card.bounding_box()

    actions.delete_task(owner, tasks[0])
    make_run()

    expect(cards(page, "backlog")).to_have_count(19)
    assert card.bounding_box() == pytest.approx(before, abs=1)
    expect(page.get_by_label("Description")).to_be_focused()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#task-dialog")).to_be_hidden()
    tasks[12].refresh_from_db()
    assert tasks[12].description == "Half a thought"


def test_needs_you_keeps_up_and_says_when_it_cannot(sign_in, owner, make_run):
    page = sign_in(owner, "/needs-you/")
    expect(page.get_by_text("Nothing is waiting for you")).to_be_visible()

    make_run(asks="question", message="Which port?")
    expect(page.get_by_text("Which port?")).to_be_visible()
    expect(page.locator("#needs-you-count")).to_have_text("1")

    page.context.clear_cookies()
    expect(page.get_by_text("This page is not updating")).to_be_visible()


@pytest.mark.parametrize("width", [1280, 390])
def test_a_task_is_told_to_wait_and_then_to_stop(open_board, page, owner, capture, width):
    first = capture("Add the table")
    page.set_viewport_size({"width": width, "height": 800})
    open_board()

    page.get_by_role("button", name="New task").click()
    page.get_by_label("Title").fill("Fill the table")
    page.get_by_label("Waits for").select_option("Add the table")
    page.get_by_role("button", name="Add to Ready").click()
    expect(page.locator("#cards-ready")).to_contain_text("For “Add the table”. It is in Backlog.")
    actions.archive_task(owner, first)
    page.get_by_role("button", name="Stop waiting").click()

    expect(page.locator("#cards-ready")).not_to_contain_text("Add the table")


@pytest.mark.parametrize("width", [1280, 390])
def test_a_filter_outlasts_a_refresh_and_a_reload(open_board, page, capture, width):
    for title in ("Invoice totals", "Logo"):
        capture(title)
    page.set_viewport_size({"width": width, "height": 800})
    open_board()

    page.get_by_role("searchbox").press_sequentially("invoice ")
    expect(cards(page, "backlog")).to_have_text(["Invoice totals"])
    capture("Invoice dates")
    expect(cards(page, "backlog")).to_have_text(["Invoice totals", "Invoice dates"])
    page.keyboard.type("dat")
    expect(cards(page, "backlog")).to_have_text(["Invoice dates"])
    page.reload()

    expect(page.get_by_role("searchbox")).to_have_value("invoice dat")
    expect(cards(page, "backlog")).to_have_text(["Invoice dates"])


def test_a_card_moves_past_its_neighbour_though_a_filter_hides_others(
    sign_in, project, owner, capture, titles
):
    for title in ("Hidden 1", "Shown 1", "Hidden 2", "Shown 2", "Hidden 3", "Shown 3"):
        capture(title)
    page = sign_in(owner, f"/projects/{project.pk}/board/?q=shown")

    page.get_by_role("button", name="Actions for Shown 1").click()
    page.get_by_role("button", name="Move down").click()
    expect(cards(page, "backlog")).to_have_text(["Shown 2", "Shown 1", "Shown 3"])
    drag(page, "Shown 3", page.locator(".board-card", has_text="Shown 2"))
    expect(cards(page, "backlog")).to_have_text(["Shown 3", "Shown 2", "Shown 1"])
    with page.expect_response("**/move/"):
        page.mouse.up()

    order = ["Hidden 1", "Hidden 2", "Shown 3", "Shown 2", "Shown 1", "Hidden 3"]
    assert titles() == {"backlog": order}


def test_at_1280_px_nothing_is_cut_off(open_board, page, capture, make_run):
    capture("Translate the invoices", external_id="BILLING-EUROPE-AND-OVERSEAS-10482")
    make_run(asks="awaiting_confirmation", workflow_id="software-delivery-with-two-reviews")
    make_run(status="failed", status_reason="merge_conflict_unresolved")
    make_run(status="completed", status_reason="pull_request_opened")
    page.set_viewport_size({"width": 1280, "height": 720})
    open_board()

    for column in page.locator(".board-column").all():
        expect(column).to_be_in_viewport(ratio=1)
    too_wide = """(all) => all
        .filter((each) => each.clientWidth > 1 && each.scrollWidth > each.clientWidth + 4)
        .map((each) => each.outerHTML.slice(0, 80))"""
    assert page.locator("#board *").evaluate_all(too_wide) == []
