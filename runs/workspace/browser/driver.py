"""Drive Chromium with Playwright: a line of JSON comes in for each order, and one goes out.

It runs inside the sandbox as `python -P -S driver.py CHROMIUM`, and imports nothing of ours.
"""

import base64
import json
import os
import re
import sys
import time
from contextlib import suppress
from typing import Any

from playwright.sync_api import (
    ConsoleMessage,
    Dialog,
    Error,
    Page,
    Playwright,
    Response,
    sync_playwright,
)

LOAD_SECONDS = 30
ELEMENT_SECONDS = 5
QUIET_SECONDS = 0.3
SETTLE_SECONDS = 5
MOST_NOTES = 10
NOTE_CHARACTERS = 300
MOST_CHARACTERS = 400_000
OPTIONS = [
    # Chromium's own requests go nowhere, and it looks up no name: that is the proxy's to do.
    "--proxy-server=http://nowhere.invalid",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
]


class Window:
    """It shows its newest tab."""

    def __init__(self, playwright: Playwright, program: str) -> None:
        browser = playwright.chromium.launch(executable_path=program, args=OPTIONS)
        self._context = browser.new_context(
            proxy={"server": os.environ["BROWSER_PROXY"], "bypass": "<-loopback>"},
            viewport={"width": 1280, "height": 800},
            accept_downloads=False,
            service_workers="block",
        )
        self._context.set_default_timeout(LOAD_SECONDS * 1000)
        self._notes: list[str] = []
        self._statuses: dict[Page, int] = {}
        self._first_status = 0
        self._requests, self._busy_at = 0, 0.0
        self._context.on("request", lambda _: self._count(1))
        self._context.on("requestfinished", lambda _: self._count(-1))
        self._context.on("requestfailed", lambda _: self._count(-1))
        self._context.on("response", self._on_response)
        self._context.on("page", self._on_page)
        self._context.on("console", self._on_console)
        self._context.on("dialog", self._on_dialog)
        self._context.on("weberror", lambda each: self._note(f"Script error: {each.error.message}"))

    @property
    def _page(self) -> Page:
        return self._context.pages[-1] if self._context.pages else self._context.new_page()

    def carry_out(self, order: dict[str, Any]) -> dict[str, Any]:
        self._requests = self._first_status = 0
        try:
            self._act(order)
            self._settle()
            seen = self._look(order)
        except Error as error:
            seen = {"problem": _gist(error.message)}
        notes, self._notes = self._notes, []
        return {**seen, "notes": notes}

    def _act(self, order: dict[str, Any]) -> None:
        page = self._page
        if order["url"]:
            for earlier in self._context.pages[:-1]:
                earlier.close()
            try:
                page.goto(order["url"], wait_until="domcontentloaded")
            except Error:
                page.close()  # Chromium's page for the error would interrupt the next order.
                raise
        if not order["ref"]:
            return
        element, patience = page.locator(f"aria-ref={order['ref']}"), ELEMENT_SECONDS * 1000
        if not element.count():
            raise Error(f"The page has no {order['ref']} now. Read it again.")
        if order["action"] == "click":
            element.click(timeout=patience, no_wait_after=True)
        elif order["action"] == "screenshot":
            element.scroll_into_view_if_needed(timeout=patience)
        elif element.evaluate("element => element.tagName == 'SELECT'"):
            element.select_option(order["text"], timeout=patience)
        else:
            element.fill(order["text"], timeout=patience)
            if order["submit"]:
                element.press("Enter", timeout=patience, no_wait_after=True)

    def _settle(self) -> None:
        """Until the network has been quiet for a moment. A page that polls never is."""
        self._busy_at = began = time.monotonic()
        while time.monotonic() < began + SETTLE_SECONDS:
            with suppress(Error):  # The tab may close itself.
                self._page.wait_for_timeout(50)
            if self._requests <= 0 and time.monotonic() > self._busy_at + QUIET_SECONDS:
                return

    def _look(self, order: dict[str, Any]) -> dict[str, Any]:
        page = self._page
        page.wait_for_load_state("domcontentloaded")
        if order["action"] == "screenshot":
            seen = {"image": base64.b64encode(page.screenshot()).decode()}
        else:
            seen = {"outline": _compact(page.aria_snapshot(mode="ai"))[:MOST_CHARACTERS]}
        title, status = page.title()[:NOTE_CHARACTERS], self._statuses.get(page, 0)
        return {**seen, "url": page.url[:2000], "title": title, "status": status}

    def _count(self, change: int) -> None:
        self._requests, self._busy_at = self._requests + change, time.monotonic()

    def _on_page(self, page: Page) -> None:
        self._statuses.setdefault(page, self._first_status)

    def _on_response(self, response: Response) -> None:
        if response.request.is_navigation_request():
            try:
                if not response.frame.parent_frame:
                    self._statuses[response.frame.page] = response.status
            except Error:  # A new tab's first answer comes before its frame.
                self._first_status = response.status

    def _on_console(self, message: ConsoleMessage) -> None:
        where = message.location["url"]
        if message.type == "error" and not where.endswith("/favicon.ico"):
            self._note(f"Console error: {message.text} ({where})")

    def _on_dialog(self, dialog: Dialog) -> None:
        self._note(f"A dialog was accepted: {dialog.message}")
        with suppress(Error):
            dialog.accept()

    def _note(self, text: str) -> None:
        if len(self._notes) < MOST_NOTES and text[:NOTE_CHARACTERS] not in self._notes:
            self._notes.append(text[:NOTE_CHARACTERS])


def _compact(outline: str) -> str:
    """Without the boxes that only hold others, and with half the indent."""
    lines = (re.fullmatch(r"( *)(?:- )?(.*)", line) for line in outline.split("\n"))
    return "\n".join(
        " " * (len(line[1]) // 2) + line[2].replace(" [cursor=pointer]", "")
        for line in lines
        if line and not re.fullmatch(r"generic( \[active\])?( \[ref=\w+\])?:?", line[2])
    )


def _gist(message: str) -> str:
    """Playwright's first line, and its last word on why an element could not be used."""
    reasons = re.findall(r"element is not \w+|intercepts pointer events", message)
    return " ".join([message.partition("\n")[0][:NOTE_CHARACTERS], *reasons[-1:]])


if __name__ == "__main__":
    with sync_playwright() as playwright:
        window = Window(playwright, sys.argv[1])
        for line in sys.stdin:
            sys.stdout.write(json.dumps(window.carry_out(json.loads(line))) + "\n")
            sys.stdout.flush()
