"""From the sign-in link to a landed commit. Only the model is scripted; setup uses the index."""

import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.support.model_server import say
from tests.support.repositories import Checkout
from tests.support.runs import agreeable, write
from tests.support.server import PATIENCE_SECONDS

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("migrated")]

PATIENCE = PATIENCE_SECONDS * 1000

MODULE = "src/prices/__init__.py"
BUGGY = "def discounted(price, percent):\n    return price - percent\n"
STILL_WRONG = "def discounted(price, percent):\n    return price * percent // 100\n"
RIGHT = "def discounted(price, percent):\n    return price * (100 - percent) // 100\n"
DOCUMENTED = RIGHT.replace(":\n", ':\n    """Rounded down to the cent."""\n')

FILES = {
    ".gitignore": ".venv/\n*.egg-info/\n__pycache__/\n",
    "NOTES.md": "# Notes\n",
    "pyproject.toml": '[project]\nname = "prices"\nversion = "1"\n',
    MODULE: BUGGY,
    "tests/test_prices.py": (
        "from prices import discounted\n\n\n"
        "def test_a_tenth_off():\n    assert discounted(200, 10) == 180\n"
    ),
}


@pytest.fixture
def prices(tmp_path):
    """A src-layout package, installed editable in its own .venv, with one uncommitted edit."""
    checkout = Checkout.create(tmp_path / "prices", FILES)
    for command in (
        [sys.executable, "-m", "venv", "--without-pip", ".venv"],
        [sys.executable, "-m", "pip", "--python", ".venv", "install", "--editable", "."],
    ):
        subprocess.run(command, cwd=checkout.path, check=True, capture_output=True)
    checkout.write({"NOTES.md": "# Notes\n\nHalf a thought\n"})
    return checkout


def discount_in_own_environment(checkout):
    program = "import prices; print(prices.discounted(200, 10))"
    return int(subprocess.check_output([checkout.path / ".venv/bin/python", "-Bc", program]))


def three_attempts():
    turns = []
    for number, content in enumerate([STILL_WRONG, RIGHT, DOCUMENTED], 1):
        turns += [write(MODULE, content), say(f"That was attempt {number}.")]
    return lambda asked: turns.pop(0) if "write_file" in asked.tools else agreeable(asked)


def unfolded(chapter):
    if chapter.get_attribute("open") is None:
        chapter.locator("summary").first.click()
    return chapter


def sign_in_and_adopt(page, server, checkout):
    page.goto(server.link)
    page.get_by_label("New password").fill("battery staple")
    page.get_by_label("Repeat it").fill("battery staple")
    page.get_by_role("button", name="Save and sign in").click()

    page.get_by_role("link", name="New project").click()
    page.get_by_label("Folder", exact=True).fill(str(checkout.path))
    page.get_by_role("button", name="Create project").click()

    page.get_by_role("link", name="Try and save them").click()
    page.get_by_role("button", name="Try on trunk").click()
    expect(page.locator("#trial")).to_contain_text("Checks already fail", timeout=PATIENCE)
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("Not saved yet")).to_be_hidden()
    page.get_by_role("link", name="Runs", exact=True).click()


@pytest.mark.parametrize("wire_format", ["compatible", "anthropic"])
def test_a_goal_goes_in_and_a_tested_and_approved_change_lands(
    installation, prices, model, page, wire_format
):
    getattr(model, f"use_{wire_format}")()
    model.respond_with(three_attempts())
    installation.environment |= model.environment()
    start = prices.head
    assert discount_in_own_environment(prices) == 190
    sign_in_and_adopt(page, installation.serve(), prices)

    expect(page.get_by_text("Uncommitted edits are not included (NOTES.md)")).to_be_visible()
    page.get_by_label("Task", exact=True).fill("Make the discount a percentage")
    page.get_by_text("Options", exact=True).click()
    page.get_by_label("Run the workflow exactly as drawn").check()
    page.get_by_role("button", name="Start run").click()

    # No reload from here on: whatever the page shows arrived over its socket.
    changes, timeline = page.locator("#changes"), page.locator("#timeline")
    expect(page.locator("#run-status")).to_have_text("Needs review", timeout=PATIENCE)
    expect(changes).to_contain_text("(100 - percent)")
    checks = timeline.locator("details.chapter").filter(
        has=page.locator("summary", has_text="Build & Test")
    )
    expect(checks).to_have_count(2)
    # 20 is the first attempt's answer. The checkout's own code would have given 190.
    expect(unfolded(checks.first)).to_contain_text("assert 20 == 180")
    expect(unfolded(checks.last)).to_contain_text("1 passed")

    page.get_by_label("Feedback").fill("Say how it rounds")
    page.get_by_role("button", name="Request changes").click()
    expect(changes).to_contain_text("Rounded down to the cent.", timeout=PATIENCE)
    expect(page.locator("#run-status")).to_have_text("Needs review", timeout=PATIENCE)
    assert prices.head == start
    page.get_by_role("button", name="Approve", exact=True).click()
    expect(page.locator("#run-status")).to_have_text("Merged", timeout=PATIENCE)

    assert prices.git("log", "--format=%s", f"{start}..trunk") == "Make the discount a percentage"
    assert prices.git("diff", "--name-only", start, "trunk") == MODULE
    assert prices.read(MODULE) == DOCUMENTED
    assert prices.read("NOTES.md") == "# Notes\n\nHalf a thought\n"
    assert prices.git("status", "--porcelain", "--untracked-files=no") == " M NOTES.md"
    assert discount_in_own_environment(prices) == 180

    turns = [request for request in model.requests if "write_file" in request.tools]
    assert "assert 20 == 180" in turns[2].text
    assert "Say how it rounds" in turns[4].text
    path = {"compatible": "/v1/chat/completions", "anthropic": "/v1/messages"}[wire_format]
    assert {request.path for request in model.requests} == {path}
