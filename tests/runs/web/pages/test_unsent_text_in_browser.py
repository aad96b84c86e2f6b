"""Typing that has not been sent, in static/js/unsent.js."""

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from memory.context.actions import set_core_context
from memory.context.models import core_context_of
from projects.settings.reading import read_settings
from runs.actions import review_run
from tests.runs.web.pages.server import work_aside
from tests.runs.web.pages.test_in_browser import button
from tests.support.browser import unsent_texts
from tests.support.model_server import say
from tests.support.runs import write

pytestmark = pytest.mark.slow


def test_a_review_outlives_reload_and_back_for_its_writer_and_its_tree(
    visit, site, start, model, owner, contributor
):
    model.script(write("hello.txt", "Hello\n"), say("Done"))
    run = work_aside(start())
    page = visit(owner, run)
    button(page, "Comment on line 1").click()
    page.keyboard.type("Too curt")
    page.get_by_label("Feedback").fill("Half a thought")

    page.reload()
    expect(page.get_by_label("Feedback")).to_have_value("Half a thought")
    page.goto(site.url)
    page.go_back()
    expect(page.locator(".diff .diff-comment textarea")).to_have_value("Too curt")
    expect(page.get_by_text("With 1 line comment")).to_be_visible()

    page.goto(site.url)
    model.script(write("hello.txt", "Good morning\n"), say("Done"))
    review_run(contributor, run, "request-changes", feedback="Warmer")
    visit(owner, work_aside(run))
    unsent = page.get_by_role("region", name="Unsent text")
    expect(unsent).to_contain_text("Comment on line 1 of hello.txt: Too curt")
    expect(page.locator(".diff-comment")).to_have_count(0)
    button(unsent, "Discard").click()

    page.get_by_label("Feedback").fill("Shorter")
    with page.expect_navigation():
        button(page, "Request changes").click()
    assert unsent_texts(page) == []

    page.get_by_text("Steer", exact=True).click()
    page.get_by_label("Instruction").fill("Mine alone")
    visit(contributor, run)
    expect(page.get_by_label("Instruction")).to_have_value("")
    assert unsent_texts(page) == []


def test_a_comment_on_a_file_that_is_not_loaded_is_still_sent(
    visit, start, model, owner, monkeypatch
):
    monkeypatch.setattr("runs.web.diff.comparison.INLINE_FILES", 1)
    model.script(write("a.txt", "One\n" * 250), write("b.txt", "Two\n"), say("Done"))
    run = work_aside(start())
    page = visit(owner, run)
    page.get_by_role("link", name="b.txt").click()
    button(page.locator('[data-path="b.txt"]'), "Comment on line 1").click()
    page.keyboard.type("Why two?")

    visit(owner, run.project)
    visit(owner, run)
    expect(page.locator("#changes").get_by_label("line 1 of b.txt")).to_have_value("Why two?")
    page.get_by_role("link", name="b.txt").click()
    expect(page.locator(".diff textarea")).to_have_value("Why two?")
    visit(owner, run.project)
    visit(owner, run)
    with page.expect_navigation():
        button(page, "Request changes").click()
    asked = len(model.requests)
    work_aside(run)
    assert "`b.txt`, line 1: Why two?" in model.requests[asked].last


def test_a_stale_core_context_covers_nothing(sign_in, owner, project):
    set_core_context(owner, project, "A notes app.")
    page = sign_in(owner, reverse("memory:core_context", args=[project.pk]))
    url, box = page.url, page.get_by_label("Content")
    box.fill("A notes app. Mine.")
    set_core_context(owner, project, "A notes app. Theirs.")

    button(page, "Save").click()
    assert core_context_of(project).content == "A notes app. Theirs."
    expect(page.locator("ins")).to_have_text("A notes app. Theirs.")
    expect(box).to_have_value("A notes app. Mine.")

    page.goto(url)
    expect(box).to_have_value("A notes app. Theirs.")
    button(page, "Use mine").click()
    button(page, "Save").click()
    expect(page.get_by_text("Saved the core context.")).to_be_visible()
    assert core_context_of(project).content == "A notes app. Mine."
    assert unsent_texts(page) == []


def test_a_failed_request_keeps_the_text_but_no_secret(sign_in, owner, project):
    page = sign_in(owner, reverse("policies:sandbox", args=[project.pk]))
    patterns = page.get_by_label("Also ask before commands that match")
    patterns.fill("make deploy")
    page.route(page.url, lambda route: route.abort(), times=1)
    button(page, "Save").click()
    page.wait_for_url("chrome-error://**")
    page.go_back()
    expect(patterns).to_have_value("make deploy")
    button(page, "Save").click()
    expect(page.get_by_text("Saved the sandbox policy.")).to_be_visible()
    assert read_settings(project).sandbox.destructive_command_patterns == ("make deploy",)

    page.get_by_role("link", name="MCP").click()
    page.get_by_label("Headers").fill("Authorization: Bearer hunter2")
    assert unsent_texts(page) == []
