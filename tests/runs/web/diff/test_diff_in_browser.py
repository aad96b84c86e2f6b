"""Reviewing a change in Chromium, at a desk and on a phone."""

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from runs.actions import review_run
from runs.actions.forking import fork_run
from runs.web.diff.models import ViewedFile
from tests.runs.coordinator.children.test_attempts import best_of, tries
from tests.runs.web.pages.server import work_aside
from tests.support.browser import unsent_texts
from tests.support.changes import numbered, png
from tests.support.model_server import say
from tests.support.page_checks import faults_of
from tests.support.runs import write

pytestmark = pytest.mark.slow


@pytest.fixture(params=[1280, 390])
def width(request, page):
    page.set_viewport_size({"width": request.param, "height": 800})
    return request.param


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def file(page, path):
    return page.locator(f'.diff-view:not([hidden]) [data-path="{path}"]')


def open_tree(page):
    if button(page, "File tree").get_attribute("aria-expanded") == "false":
        button(page, "File tree").click()
    return page.get_by_role("navigation", name="Changed files")


def sent_comments(page, run):
    with page.expect_navigation():
        button(page, "Request changes").click()
    return list(run.comments.values_list("path", "line", "side", "text"))


def test_files_are_found_loaded_and_marked_as_viewed(visit, changed, owner, width, monkeypatch):
    monkeypatch.setattr("runs.web.diff.comparison.FILES_PER_PAGE", 20)
    run = changed({}, {f"src/app/{n:02}.txt": numbered(40, n1=f"file {n}") for n in range(30)})
    page = visit(owner, run)
    expect(file(page, "src/app/15.txt")).to_be_attached()
    expect(file(page, "src/app/15.txt").locator(".diff")).to_have_count(0)

    open_tree(page).get_by_role("link", name="15.txt").click()
    expect(page.get_by_text("file 15")).to_be_in_viewport()
    expect(file(page, "src/app/14.txt").locator(".diff")).to_be_attached()
    expect(page.get_by_text("file 15")).to_be_in_viewport()
    expect(button(page, "Edit src/app/15.txt")).to_be_visible()
    with page.expect_response("**/viewed/"):
        file(page, "src/app/15.txt").get_by_label("Viewed").check()
    expect(page.get_by_text("file 15")).to_be_hidden()

    page.reload()
    expect(page.get_by_text("1 of 30 viewed")).to_be_attached()
    tree = open_tree(page)
    expect(tree.get_by_role("link", name="15.txt Viewed")).to_be_attached()
    page.get_by_label("Filter files").fill("APP 29")
    expect(tree.get_by_role("link")).to_have_count(1)
    expect(page.get_by_text("file 29")).to_be_visible()
    page.get_by_label("Filter files").fill("nowhere")
    expect(page.get_by_text("No file's path has that in it.")).to_be_visible()
    page.evaluate(
        "document.dispatchEvent(new CustomEvent('diff:show', {detail: {path: 'src/app/25.txt'}}))"
    )
    expect(page.get_by_text("file 25")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_a_long_file_goes_on_as_one_scrolls_and_unfolds_on_demand(visit, changed, owner, width):
    before = {"a.txt": numbered(100)}
    run = changed(before, {"a.txt": numbered(100, n50="fifty"), "b.txt": numbered(1500)})
    page = visit(owner, run)
    button(page, "Show the lines before").click()
    button(file(page, "a.txt"), "Comment on line 27").click()
    page.keyboard.type("Far from the change")
    button(page, "Show 26 unchanged lines").click()
    expect(button(file(page, "a.txt"), "Comment on line 1")).to_be_visible()

    for last in (600, 1200):
        page.locator(f'[data-line="new:{last}"]').scroll_into_view_if_needed()
    page.locator('[data-line="new:1500"]').click()
    page.keyboard.type("The end")
    assert sent_comments(page, run) == [
        *(("a.txt", 27, "new", "Far from the change"), ("b.txt", 1500, "new", "The end"))
    ]


def test_split_is_remembered_and_gives_way_on_a_phone(visit, changed, owner):
    page = visit(owner, changed({"a.py": "size = 1\n"}, {"a.py": "import os\nsize = 2\n"}))

    def are_side_by_side():
        old, new = (each.bounding_box() for each in page.locator(".diff-edit").all())
        return old["y"] == new["y"] and old["x"] < new["x"]

    expect(page.locator(".diff-edit")).to_have_text(["1", "2"])
    assert not are_side_by_side()
    button(page, "Split").click()
    page.reload()
    button(page, "Comment on removed line 1").click()
    assert are_side_by_side()
    page.set_viewport_size({"width": 390, "height": 800})
    assert not are_side_by_side()


SVG = """<svg xmlns="http://www.w3.org/2000/svg" width="20" height="10">
<script>localStorage.ran = "yes"</script></svg>
"""


def test_a_writer_reviews_text_and_pictures(visit, changed, owner, width):
    text = "# Guide\n\nIntro.\n\nPaint the\ndoor {}.\n\n![Door](door.png) ![Far](http://a.invalid/a.png)\n"
    run = changed(
        {"door.png": png("red"), "guide.md": text.format("red")},
        {"door.png": png("blue", (80, 30)), "guide.md": text.format("blue"), "a.svg": SVG},
    )
    page = visit(owner, run)
    for each in page.locator(".diff-file").all():
        each.scroll_into_view_if_needed()
    by = "\N{MULTIPLICATION SIGN}"
    expect(page.locator("figcaption")).to_have_text(
        [f"After 20 {by} 10", f"Before 40 {by} 30", f"After 80 {by} 30"]
    )
    expect(page.get_by_role("heading", name="Guide")).to_be_visible()
    expect(page.locator("#changes :is(del, ins)")).to_have_text(["red", "blue"])
    expect(page.get_by_alt_text("Door", exact=True)).to_have_js_property("naturalWidth", 80)

    button(page, "Comment on this passage").click()
    page.keyboard.type("Which blue?")
    page.reload()
    expect(file(page, "guide.md").get_by_role("textbox")).to_have_value("Which blue?")
    button(file(page, "guide.md"), "Rendered").click()
    assert page.evaluate("localStorage.ran") is None
    assert sent_comments(page, run) == [("guide.md", 6, "new", "Which blue?")]


def test_keys_move_mark_and_comment_but_not_while_typing(visit, changed, owner, width):
    page = visit(owner, changed({}, {f"{name}.txt": numbered(3) for name in "abc"}))
    focused = page.locator(".diff-toggle:focus")
    for key, path in zip("jjnjkp", "abccba", strict=True):
        page.keyboard.press(key)
        expect(focused).to_have_text(f"{path}.txt")
    with page.expect_response("**/viewed/"):
        page.keyboard.press("v")
    expect(focused).to_have_text("b.txt")

    page.keyboard.type("cjava?")
    expect(file(page, "b.txt").get_by_role("textbox")).to_have_value("java?")
    page.keyboard.press("Escape")
    page.keyboard.press("?")
    page.keyboard.press("v")
    expect(page.get_by_role("dialog", name="Keys")).to_be_visible()
    page.keyboard.press("Escape")
    page.keyboard.press("a")
    expect(button(page, "Approve")).to_be_focused()
    page.get_by_role("tab", name="Activity").click()
    page.keyboard.press("v")
    assert page.locator(".diff-viewed :checked").count() == ViewedFile.objects.count() == 1


def test_a_mark_that_was_not_saved_is_taken_back(visit, changed, owner, browser_problems):
    page = visit(owner, changed({}, {"a.txt": "Text\n"}))
    page.route("**/viewed/", lambda route: route.abort())
    page.get_by_role("checkbox", name="Viewed").click()
    expect(page.locator("#toasts")).to_contain_text("cannot be reached")
    expect(page.get_by_role("checkbox", name="Viewed")).not_to_be_checked()
    expect(file(page, "a.txt").get_by_text("Text")).to_be_visible()
    browser_problems.clear()


def test_a_comment_on_a_removed_line_keeps_its_line_in_every_comparison(
    visit, start, model, checkout, owner, width
):
    checkout.commit({"a.txt": "first\nkept\n"})
    model.script(write("a.txt", "draft\nkept\n"), say("Done."))
    run = work_aside(start())
    page = visit(owner, run)
    with page.expect_response("**/viewed/"):
        page.get_by_role("checkbox", name="Viewed").check()
    model.script(write("a.txt", "kept\n"), say("Done."))
    review_run(owner, run, "request-changes", feedback="Shorter")
    work_aside(run)

    expect(button(page, "Since my last review")).to_have_attribute("aria-pressed", "true")
    expect(page.get_by_role("checkbox", name="Viewed")).not_to_be_checked()
    expect(page.get_by_text("0 of 1 viewed")).to_be_visible()
    button(page, "Comment on removed line 1").click()
    page.keyboard.type("I liked it")
    button(page, "Whole change").click()
    expect(file(page, "a.txt").locator(".context textarea")).to_be_visible()
    button(page, "Comment on removed line 1").click()
    page.keyboard.type("And this")
    button(page, "Since my last review").click()
    expect(file(page, "a.txt").locator(".removed textarea")).to_have_count(0)
    assert sorted(sent_comments(page, run)) == [
        ("a.txt", 1, "new", "About the removed line “draft”: I liked it"),
        ("a.txt", 1, "old", "And this"),
    ]


def test_a_question_becomes_a_thread_and_nothing_else_moves(visit, changed, owner, width):
    page = visit(owner, changed({}, {"a.txt": numbered(200)}))
    button(page, "Comment on line 102").click()
    page.keyboard.type("For later")
    line = button(page, "Comment on line 100")
    line.click()
    page.keyboard.type("Why this?")
    line.evaluate("line => line.scrollIntoView({block: 'center'})")
    place = line.bounding_box()["y"]
    button(page, "Ask now").first.click()

    expect(page.locator('[data-at="99"] .thread')).to_contain_text("Why this?")
    expect(page.locator("#comments")).to_be_attached()
    assert line.bounding_box()["y"] == pytest.approx(place, abs=2)
    assert unsent_texts(page) == ["For later"]
    expect(open_tree(page).get_by_role("link", name="a.txt 1 comment")).to_be_visible()


def test_every_kind_of_file_can_be_read_in_both_themes(visit, changed, owner):
    code = "def f(a={0}):  # Note {0}\n    return '{0}' {1} len(a)\n".format
    before = {
        "a.py": numbered(30) + code(1, "or"),
        "b.md": "A [red](https://a.example) door\n\nGone",
    }
    after = {"a.py": numbered(30) + code(2, "and"), "b.md": "A blue door\n\n- New", "c.png": png(0)}
    assert not faults_of(visit(owner, changed(before, after)))


def test_an_attempts_change_loads_when_it_is_opened(visit, start, model, owner, width):
    model.script(*tries("one\n" * 700, "one\n" * 700))
    page = visit(owner, work_aside(start(best_of(2))))
    page.get_by_role("tab", name="Plan and graph").click()
    attempt = page.locator(".attempt").first
    attempt.locator("summary").click()
    attempt.evaluate("attempt => attempt.scrollIntoView()")
    attempt.locator('[data-at="599"]').scroll_into_view_if_needed()
    expect(attempt.locator(".diff-line")).to_have_count(700)
    expect(attempt.get_by_role("checkbox")).to_have_count(0)


def test_two_runs_are_compared_with_the_same_files(visit, site, start, model, owner):
    model.script(write("a.md", "# Hello\n"), say("Done."))
    run = work_aside(start())
    model.script(write("a.md", "# Good morning\n"), say("Done."))
    fork = work_aside(fork_run(owner, run.steps.first()))
    page = visit(owner, run)
    page.goto(site.url + reverse("runs:compare", args=[run.pk, fork.pk]))
    expect(page.get_by_role("heading", name="Good morning")).to_be_visible()
    button(page.locator("#changes-first"), "Source").click()
    expect(page.get_by_text("# Hello")).to_be_visible()
