import pytest
from playwright.sync_api import expect

from runs.actions import answer_question, review_run
from tests.runs.web.pages.server import start_working, work_aside
from tests.runs.web.pages.test_diff import TWO_REVIEWS
from tests.support.model_server import call, calls, say
from tests.support.runs import write

pytestmark = pytest.mark.slow
expect.set_options(timeout=20_000)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_line_comments_by_click_and_keyboard_reach_the_agent_from_a_phone(
    visit, page, start, model, owner
):
    model.script(write("README.md", "One\nTwo\n" + "wide " * 100 + "\n"))
    run = work_aside(start())
    page.set_viewport_size({"width": 390, "height": 800})
    visit(owner, run)
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    button(page, "Source").click()
    button(page, "Comment on removed line 1").click()
    page.keyboard.type("Keep the title")
    button(page, "Comment on line 1").press("Enter")
    page.keyboard.press("Escape")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.keyboard.type("Why two?")
    expect(page.get_by_text("With 2 line comments")).to_be_visible()
    with page.expect_navigation():
        button(page, "Request changes").click()

    asked = len(model.requests)
    work_aside(run)
    assert "`README.md`, removed line 1: Keep the title" in model.requests[asked].last
    assert "`README.md`, line 2: Why two?" in model.requests[asked].last
    page.get_by_role("tab", name="Plan and graph").click()
    page.locator("[data-node][data-target]", has_text="\N{MULTIPLICATION SIGN}2").first.click()
    expect(page.locator(".chapter > summary:focus")).to_contain_text("visit 2")


def test_typed_text_outlives_a_refusal_and_another_persons_answer(visit, start, model, owner):
    model.script(write("hello.txt", "Hello\n"))
    run = work_aside(start())
    page = visit(owner, run)
    button(page, "Comment on line 1").click()
    page.keyboard.type("Too curt")
    page.get_by_label("Feedback").fill("x" * 32_001)
    button(page, "Request changes").click()
    expect(page.locator("#toasts")).to_contain_text("32,000 characters at most")

    page.get_by_label("Feedback").fill("Half a thought")
    review_run(owner, run, "approved")
    unsent = page.get_by_role("region", name="Unsent text")
    expect(unsent).to_contain_text("Comment on line 1 of hello.txt: Too curt")
    expect(unsent).to_contain_text("Half a thought")
    expect(button(page, "Approve")).to_have_count(0)


def test_a_dropped_socket_catches_up_and_moves_nothing(visit, page, start, model, owner):
    sockets, turned_away, network = [], [], {"up": True}

    def relay(socket):
        if network["up"]:
            sockets.append((socket, socket.connect_to_server()))
        else:
            turned_away.append(socket)

    page.route_web_socket("**/live/**", relay)
    model.script(
        calls(say("First"), call("read_file", path="README.md")),
        calls(say("Second"), call("ask_question", question="Go on?")),
        calls(say("Third"), write("hello.txt", "Hello\n")),
        say("Fourth and last", stalls=True),
    )
    run = start()
    page.set_viewport_size({"width": 1440, "height": 500})
    visit(owner, run)
    work_aside(run)
    expect(page.get_by_label("Answer")).to_be_visible()
    reading = page.locator(".call > summary", has_text="README.md")
    reading.click()
    reading.evaluate("summary => summary.scrollIntoView({block: 'center'})")
    place = reading.bounding_box()["y"]

    network["up"] = False
    for end in sockets[0]:
        end.close()
    expect(page.get_by_text("Disconnected.")).to_be_visible()
    answer_question(owner, run, run.pending_request().pk, "Yes")
    worker = start_working(run)
    model.wait_for_requests(4)
    network["up"] = True
    for socket in turned_away:
        socket.close()

    expect(page.locator(".draft")).to_contain_text("Fourth")
    expect(page.get_by_text("Disconnected.")).to_be_hidden()
    model.release()
    worker.join()
    expect(button(page, "Approve")).to_be_attached()
    said = page.locator(".chapter").first.locator(".speech p")
    expect(said).to_have_text(["First", "Second", "Go on?", "Yes", "Third", "Fourth and last"])
    expect(reading).to_be_focused()
    expect(page.get_by_text("# Notes")).to_be_visible()
    assert reading.bounding_box()["y"] == pytest.approx(place, abs=2)
    assert page.locator(".chapter").count() == run.steps.count()


def test_the_list_refreshes_around_what_is_being_typed(visit, start, owner, project):
    page = visit(owner, project)
    page.get_by_label("Task").fill("Still typing")
    start(task="Started elsewhere")
    expect(page.get_by_role("link", name="Started elsewhere")).to_be_visible()
    expect(page.get_by_label("Task")).to_be_focused()
    button(page, "Start run").click()
    expect(page.get_by_role("heading", name="Still typing")).to_be_visible()


def test_a_second_review_arrives_live_and_loads_the_rest_on_demand(
    visit, start, model, owner, checkout
):
    checkout.write({".agentweaver/workflows/twice.yaml": TWO_REVIEWS})
    model.script(write("big.txt", "".join(f"row {n}\n" for n in range(500))), say("Done."))
    run = work_aside(start("twice"))
    page = visit(owner, run)
    model.script(write("notes.txt", "Later line\n"))
    review_run(owner, run, "approved")
    work_aside(run)
    page.get_by_role("tab", name="Changes").click()
    expect(page.get_by_text("Later line").first).to_be_visible()
    expect(page.locator("#changes").get_by_text("big.txt")).to_have_count(0)

    button(page, "Whole change").click()
    button(page, "Comment on line 500").click()
    page.keyboard.type("The last row")
    button(page, "New since approval").click()
    with page.expect_navigation():
        button(page, "Approve").click()
    assert run.requests.last().answer["comments"] == [
        {"path": "big.txt", "line": 500, "side": "new", "text": "The last row", "number": 1}
    ]
    assert work_aside(run).status == "merged"
