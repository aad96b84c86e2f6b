import pytest
from django.urls import reverse
from playwright.sync_api import expect

from projects.models import Project, Role
from projects.people.accounts.actions import create_sign_in_link, ensure_first_owner

pytestmark = pytest.mark.slow


def test_a_newcomer_goes_from_the_link_to_a_shared_project(live_server, page, checkout, outsider):
    page.goto(live_server.url + create_sign_in_link(ensure_first_owner()))
    page.get_by_label("New password").fill("battery staple")
    page.get_by_label("Repeat it").fill("battery staple")
    page.keyboard.press("Enter")

    page.get_by_role("link", name="New project").click()
    expect(page.get_by_label("Git URL", exact=True)).to_be_hidden()
    page.get_by_label("Folder", exact=True).fill(str(checkout.path))
    page.get_by_role("button", name="Create project").click()

    page.get_by_role("link", name="Settings", exact=True).click()
    page.get_by_role("link", name="People").click()
    page.get_by_label("Username").fill("outsider")
    page.get_by_role("button", name="Add").click()
    save = page.get_by_role("button", name="Save the role of outsider")
    expect(page.get_by_text("Added outsider.")).to_be_visible()
    expect(save).to_be_hidden()
    page.get_by_label("Role of outsider", exact=True).select_option("Viewer")
    save.click()
    expect(page.get_by_text("now has the Viewer role")).to_be_visible()
    assert Project.objects.get().role_of(outsider) == Role.VIEWER

    page.get_by_role("link", name="General").click()
    page.get_by_role("button", name="Delete…").click()
    page.get_by_role("button", name="Delete project").click()
    expect(page.get_by_text(f"stays at {checkout.path}")).to_be_visible()


def test_pages_fit_a_phone_and_the_theme_is_remembered(sign_in, live_server, project, site_admin):
    project.name = "W" * 100
    project.save()
    page = sign_in(site_admin)
    page.set_viewport_size({"width": 390, "height": 844})

    page.get_by_role("button", name="Menu").click()
    page.get_by_role("button", name="Switch theme").click()

    paths = [reverse(name) for name in ["projects:list", "projects:new", "accounts:list"]]
    paths += [reverse(name, args=[project.pk]) for name in ["projects:settings", "projects:people"]]
    for path in paths:
        page.goto(live_server.url + path)
        assert page.evaluate("document.documentElement.scrollWidth") == 390, path
    expect(page.get_by_role("link", name="People")).to_be_in_viewport(ratio=0.9)
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


def test_a_refused_htmx_request_shows_a_toast_and_keeps_typed_text(sign_in, project, owner):
    page = sign_in(owner, reverse("projects:settings", args=[project.pk]))
    page.get_by_label("Name").fill("Half typed")
    url = reverse("projects:change_role", args=[project.pk, owner.pk])

    for role, reason in [(Role.VIEWER, "only owner"), (9, "Choose Owner")]:
        page.evaluate(
            "([url, role]) => htmx.ajax('POST', url, {source: 'main', values: {role}})",
            [url, int(role)],
        )
        expect(page.locator("#toasts")).to_contain_text(reason)

    expect(page.get_by_label("Name")).to_have_value("Half typed")
