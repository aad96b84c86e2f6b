import pytest
from django.utils import timezone
from playwright.sync_api import expect

from runs.engine import transitions
from tests.support.page_checks import faults_of

pytestmark = pytest.mark.slow

at_both_widths = pytest.mark.parametrize("width", [1280, 390])

# The headless shell shows no notifications, and denies them whatever it is told.
STAND_IN = """
window.Notification = class {
  static get permission() { return localStorage.permission ?? "default"; }
  static async requestPermission() { return (localStorage.permission = "granted"); }
  constructor(title) { window.lastNotification = this; noteShown(title); }
  close() {}
};
"""


@pytest.fixture
def shown(page):
    titles = []
    page.context.expose_function("noteShown", lambda title: titles.append(title))
    page.context.add_init_script(STAND_IN)
    return titles


def count(page):
    return page.locator("#needs-you-count")


def look_now(*pages):
    for page in pages:
        page.evaluate("document.dispatchEvent(new Event('needs-you:changed'))")


def test_the_count_keeps_up_on_a_page_that_is_left_open(sign_in, owner, ask):
    page = sign_in(owner, "/notifications/")
    expect(count(page)).to_be_hidden()
    ask()
    expect(count(page)).to_have_text("1")
    expect(count(page)).to_be_visible()


def test_the_count_is_right_at_once_after_back_and_after_a_post(
    page, sign_in, owner, ask, live_server
):
    first, second = ask(), ask()
    page.add_init_script("window.setTimeout = () => {}")  # So that no poll can mend it.
    sign_in(owner, "/")
    expect(count(page)).to_have_text("2")
    page.goto(f"{live_server.url}/notifications/")
    transitions.resume(first.run, first)
    page.go_back()
    expect(count(page)).to_have_text("1")

    transitions.resume(second.run, second)
    page.evaluate("htmx.ajax('POST', '/notifications/chat/remove/', {swap: 'none'})")
    expect(count(page)).to_be_hidden()


def test_a_wait_is_shown_once_among_tabs_and_by_another_when_one_closes(
    shown, sign_in, owner, ask, make_run, live_server
):
    first = sign_in(owner, "/notifications/")
    first.get_by_role("button", name="Allow in this browser").click()
    second = first.context.new_page()
    second.goto(live_server.url)

    ask(run=make_run("One"))
    look_now(second, first)
    first.wait_for_function("() => window.lastNotification")
    expect(count(second)).to_have_text("1")
    first.close()
    request = ask("review", make_run("Two"))
    look_now(second)
    second.wait_for_function("() => window.lastNotification")

    assert shown == ["[Notes] Needs an answer: One", "[Notes] Needs review: Two"]
    second.evaluate("window.open = (url) => (window.opened = url); lastNotification.onclick()")
    assert second.evaluate("opened") == request.run.get_absolute_url()


@at_both_widths
def test_a_person_sets_up_and_tests_each_channel(
    page, shown, smtp, sign_in, site_admin, receiver, width
):
    page.set_viewport_size({"width": width, "height": 900})
    sign_in(site_admin, "/needs-you/")
    page.get_by_role("link", name="Choose how you hear").click()
    page.get_by_role("button", name="Allow in this browser").click()
    page.get_by_role("button", name="Show a test").click()

    page.get_by_label("Everything that I can answer").check()
    page.get_by_label("Email address").fill("admin@example.com")
    page.get_by_label("Email address").press("Enter")
    expect(page.get_by_text("Saved.")).to_be_visible()
    page.get_by_role("button", name="Save and send a test").click()
    expect(page.get_by_text("The mail server took it.")).to_be_visible()
    expect(page.get_by_label("Everything that I can answer")).to_be_checked()

    address = page.get_by_label("Webhook address or Apprise URL")
    address.fill(f"mmost://127.0.0.1:{receiver.port}/token")
    page.get_by_role("button", name="Connect").click()
    expect(page.get_by_text("Only a site admin can use one")).to_be_visible()
    address.fill(f"mmost://127.0.0.1:{receiver.port}/token")
    page.get_by_label("Allow a private address").check()
    page.get_by_role("button", name="Connect").click()
    page.get_by_role("button", name="Send a test", exact=True).click()
    expect(page.get_by_text("Mattermost took it.")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == width

    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Remove").click()
    expect(address).to_be_visible()
    assert (shown, len(smtp.mail), len(receiver.requests)) == (["Notifications work"], 1, 1)
    assert faults_of(page) == []


@at_both_widths
def test_needs_you_lists_parts_under_their_run_and_what_is_yours_to_hand_back(
    page, sign_in, owner, ask, make_run, width
):
    root = make_run("Restyle the site")
    fonts = ask(run=make_run("Fonts", parent=root))
    ask("review", make_run("By hand", taken_over_at=timezone.now(), taken_over_by=owner))
    ask("tool_approval", make_run("Colours", parent=root))
    page.set_viewport_size({"width": width, "height": 900})
    sign_in(owner, "/needs-you/")

    parts = page.get_by_role("list", name="Parts of Restyle the site")
    expect(parts.locator(".run-row-title")).to_have_text(["Fonts", "Colours"])
    answer = parts.get_by_role("link", name="Answer")
    expect(answer).to_have_attribute("href", fonts.run.get_absolute_url())
    expect(page.get_by_role("link", name="Hand back")).to_be_visible()
    expect(count(page)).to_have_text("3")
    assert faults_of(page) == []
