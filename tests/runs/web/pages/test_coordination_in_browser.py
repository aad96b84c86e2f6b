import pytest
from playwright.sync_api import expect

from runs.actions import retry_run
from runs.models import Run
from tests.runs.web.pages.server import work_aside
from tests.runs.web.pages.test_in_browser import button
from tests.support.coordination import part, writes
from tests.support.model_server import call

pytestmark = pytest.mark.slow


def asks(question):
    return [call("ask_question", question=question)]


def test_a_goal_goes_through_outcome_parts_and_steering_to_a_merge(
    visit, team, model, owner, project, checkout
):
    team.parts = [part("a"), part("b"), part("c", "a", "b")]
    team.does = {
        "Do a.": asks("Which colour?") + writes(a="A\n"),
        "Do b.": asks("Which size?") + writes(b="B\n"),
        "Do c.": writes(c="C\n"),
    }
    page = visit(owner, project)
    page.get_by_label("Task").fill("Build it")
    team.outcome["clarifying_questions"] = ["How large?"]
    with page.expect_navigation():
        button(page, "Start run").click()
    run = work_aside(Run.objects.get())
    page.get_by_label("What should be different?").fill("Smaller")
    with page.expect_navigation():
        button(page, "Revise").click()
    work_aside(run)
    with page.expect_navigation():
        button(page, "Confirm").click()
    work_aside(run)

    # No reload until the review.
    page.get_by_role("tab", name="Plan and graph").click()
    states = page.locator(".topology > a:not(.bookend) .state")
    expect(states).to_have_text(["Needs an answer", "Needs an answer", "Waiting"])
    expect(page.locator("#run-status")).to_have_text("Needs an answer")
    colour, size = (page.locator(".callout", has_text=word) for word in ("colour?", "size?"))
    page.get_by_role("link", name="Steer").click()
    second = str(run.children.get(subtask__key="b").pk)
    page.get_by_label("To", exact=True).select_option(second)
    page.get_by_label("Instruction").fill("Use tabs")
    size.get_by_label("Answer").fill("Lar")
    colour.get_by_label("Answer").fill("Blue")
    button(colour, "Send answer").click()
    expect(colour).to_have_count(0)

    size.get_by_label("Answer").press("End")
    work_aside(run)
    expect(states).to_have_text(["Done", "Needs an answer", "Waiting"])
    page.keyboard.type("ge")
    expect(size.get_by_label("Answer")).to_have_value("Large")
    expect(page.get_by_label("To", exact=True)).to_have_value(second)
    button(page, "Amend the task").click()
    expect(page.locator("#steering")).to_contain_text("Not heard yet")
    expect(page.get_by_label("Instruction")).to_be_empty()
    button(size, "Send answer").click()
    expect(size).to_have_count(0)
    work_aside(run)
    expect(page.locator("#steering .state")).to_have_text("Heard")
    expect(page.get_by_role("region", name="Unsent text")).to_have_count(0)
    steered = [each.messages[1][1] for each in model.requests if "Use tabs" in each.text]
    assert steered
    assert all("Do b." in prompt for prompt in steered)

    page.get_by_role("tab", name="Plan and graph").click()
    page.locator(".topology").get_by_role("link", name="Part c").click()
    expect(page.locator("#changes")).to_contain_text("c.txt")
    page.get_by_role("link", name="Build it").click()
    with page.expect_navigation():
        button(page, "Approve").click()
    work_aside(run)
    expect(page.locator("#run-status")).to_have_text("Merged")
    assert [(checkout.path / f"{name}.txt").read_text() for name in "abc"] == ["A\n", "B\n", "C\n"]


def test_an_open_page_follows_a_retry_that_someone_else_makes(visit, coordinate, team, owner):
    team.parts, team.does = [part("a"), part("b", "a")], {"Do a.": asks("Which colour?")}
    run = work_aside(coordinate())
    page = visit(owner, run)
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("link", name="Steer").click()
    page.get_by_label("To", exact=True).select_option(index=1)
    button(page, "Stop").click()
    expect(page.locator(".topology")).to_contain_text("Cancelled")
    work_aside(run)
    expect(page.locator("#run-status")).to_have_text("Subtask failed")

    team.does = {"Do a.": writes(a="A\n")}
    retry_run(owner, run)
    work_aside(run)
    expect(button(page, "Approve")).to_be_visible()
