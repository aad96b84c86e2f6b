"""A real Chromium, which fails the test on a console error or a request to another host."""

import asyncio
import json
import os
import re
import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from django.db import connections

from projects.people.accounts.actions import create_sign_in_link

# The headless shell is the same engine without a window's parts, and starts in a third of the time.
PROGRAMS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
LOOPBACK = ["127.0.0.1", "localhost"]
# Playwright's routes could refuse other hosts too, but they turn the browser's cache off.
ONLY_LOOPBACK = [
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND" + "".join(f", EXCLUDE {host}" for host in LOOPBACK),
]
# Chromium logs every 4xx answer. These are how pages refuse; a 403, 404 or 500 is still a failure.
REFUSED = re.compile(r"Failed to load resource: .* status of (400|409|410|422)")


def unsent_texts(page):
    """What static/js/unsent.js has kept in this tab, for anybody."""
    page.wait_for_load_state()
    stored = page.evaluate("Object.entries(sessionStorage)")
    return [json.loads(entry)["text"] for key, entry in stored if key.startswith("unsent ")]


@contextmanager
def running(loop):
    """Playwright leaves its event loop marked as running, which would stop a test's own loop."""
    asyncio._set_running_loop(loop)
    try:
        yield
    finally:
        asyncio._set_running_loop(None)


@pytest.fixture(scope="session")
def chromium():
    """One browser for all the tests of this process, and Playwright's event loop."""
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=20_000)
    with running(None):
        playwright = sync_playwright().start()
        browser = playwright.chromium.launch(executable_path=program, args=ONLY_LOOPBACK)
        loop = asyncio.get_running_loop()
    yield browser, loop
    with running(loop):
        playwright.stop()


@pytest.fixture
def browser(chromium, monkeypatch):
    browser, loop = chromium
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")  # It takes the loop for async code.
    with running(loop):
        yield browser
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

    def note_request(request):
        if urlsplit(request.url).hostname not in (*LOOPBACK, None):
            browser_problems.append(f"Request to another host: {request.url}")

    # With no graphics card, a spinner keeps a processor busy for as long as the test waits.
    context = browser.new_context(viewport={"width": 1440, "height": 900}, reduced_motion="reduce")
    context.set_default_timeout(20_000)
    context.on("request", note_request)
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
