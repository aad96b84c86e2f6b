"""A real Chromium, which fails the test on a console error or a request to another host."""

import json
import os
import re
import shutil
from urllib.parse import urlsplit

import pytest
from django.db import connections

from projects.accounts.actions import create_sign_in_link

# The headless shell is the same engine without a window's parts, and starts in a third of the time.
PROGRAMS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
LOOPBACK = {"127.0.0.1", "localhost"}
# Chromium logs every 4xx answer. These are how pages refuse; a 403, 404 or 500 is still a failure.
REFUSED = re.compile(r"Failed to load resource: .* status of (400|409|410|422)")


def unsent_texts(page):
    """What static/js/unsent.js has kept in this tab, for anybody."""
    page.wait_for_load_state()
    stored = page.evaluate("Object.entries(sessionStorage)")
    return [json.loads(entry)["text"] for key, entry in stored if key.startswith("unsent ")]


@pytest.fixture
def browser(monkeypatch):
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=20_000)
    # Playwright runs an event loop on this thread, which Django would take for async code. The
    # browser lasts for one test so that the loop is gone before any other test starts its own.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
        connections.close_all()  # Django keeps separate ones while the loop runs.


@pytest.fixture
def browser_problems():
    """What went wrong in the page. A test that provokes an error checks and clears this."""
    return []


@pytest.fixture
def page(browser, browser_problems):
    def note_console(message):
        if message.type == "error" and not REFUSED.match(message.text):
            browser_problems.append(f"{message.text} ({message.location['url']})")

    def refuse(route):
        browser_problems.append(f"Request to another host: {route.request.url}")
        route.abort()

    context = browser.new_context(viewport={"width": 1440, "height": 900})
    context.set_default_timeout(20_000)
    context.route(lambda url: urlsplit(url).hostname not in LOOPBACK, refuse)
    page = context.new_page()
    page.on("console", note_console)
    page.on("pageerror", lambda error: browser_problems.append(str(error)))
    yield page
    context.close()
    assert browser_problems == []


@pytest.fixture
def sign_in(live_server, transactional_db, page):
    """``sign_in(user, path)`` opens that page of the live server as that person."""

    def sign_in_as(user, path="/"):
        page.goto(f"{live_server.url}{create_sign_in_link(user)}?next={path}")
        page.locator("button[name=skip]").click()
        page.wait_for_url(live_server.url + path)
        return page

    return sign_in_as
