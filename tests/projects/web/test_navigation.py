import re

import pytest
from django.urls import reverse
from playwright.sync_api import expect

SITE_SETTINGS = {
    "Models": "providers:settings",
    "Site budget": "budgets:site",
    "GitHub": "forge:site",
    "Health": "health:site",
    "Accounts": "accounts:list",
    "Audit log": "audit:site",
}


def links(client, user, label, path="/"):
    """The text of each link in the navigation with that label, and whether it is current."""
    client.force_login(user)
    html = client.get(path).text
    (nav,) = re.findall(rf'<nav [^>]*aria-label="{label}">(.*?)</nav>', html, re.DOTALL)
    return {
        re.sub(r"<[^>]*>|\d", "", text).strip(): "aria-current" in attributes
        for attributes, text in re.findall(r"<a ([^>]*)>(.*?)</a>", nav, re.DOTALL)
    }


def test_only_a_site_admin_has_the_entry_for_site_settings(client, site_admin, outsider):
    for_everyone = ["Projects", "Needs you", "All insights", "Blueprints"]
    assert list(links(client, outsider, "Site")) == for_everyone
    assert list(links(client, site_admin, "Site")) == [*for_everyone, "Site settings"]


@pytest.mark.parametrize("label", SITE_SETTINGS)
def test_each_page_of_the_site_settings_leads_to_the_others(client, site_admin, label):
    path = reverse(SITE_SETTINGS[label])
    tabs = links(client, site_admin, "Site settings", path)
    assert tabs == {each: each == label for each in SITE_SETTINGS}
    assert links(client, site_admin, "Site", path)["Site settings"]


@pytest.mark.slow
@pytest.mark.parametrize("width", [1280, 390])
def test_a_persons_own_pages_are_under_their_name(sign_in, page, project, owner, width):
    page.set_viewport_size({"width": width, "height": 800})
    sign_in(owner)
    if width == 390:
        page.get_by_role("button", name="Menu").click()

    page.get_by_role("button", name="Account of owner").click()
    expect(page.get_by_role("link", name="Django admin")).to_be_in_viewport(ratio=1)
    page.get_by_role("link", name="API tokens").click()
    page.get_by_role("navigation", name="Account").get_by_role("link", name="Password").click()

    expect(page.get_by_role("heading", level=1)).to_have_text("Change your password")
