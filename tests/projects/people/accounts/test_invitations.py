import pytest
from django.contrib.auth import get_user
from django.test import Client
from django.urls import reverse

from projects.people.accounts.actions import create_sign_in_link
from projects.people.accounts.models import User

pytestmark = pytest.mark.postgresql


@pytest.fixture(autouse=True)
def signed_in(client, site_admin):
    client.force_login(site_admin)


def test_an_invitation_is_a_link_that_signs_the_new_person_in(client):
    link = client.post(reverse("accounts:list"), {"username": "reviewer"}).context["link"]
    invited = Client()

    invited.post(link, {"skip": ""})

    assert (get_user(invited).username, get_user(invited).is_superuser) == ("reviewer", False)


@pytest.mark.parametrize(
    ("username", "reason"), [("ADMIN", "already has an account"), ("a b", "valid username")]
)
def test_a_taken_or_malformed_username_is_refused(client, username, reason):
    assert reason in client.post(reverse("accounts:list"), {"username": username}).text
    assert User.objects.count() == 1


def test_a_new_link_replaces_the_old_one(client, owner):
    old = create_sign_in_link(owner)

    new = client.post(reverse("accounts:new_link", args=[owner.pk])).context["link"]

    assert (Client().get(old).status_code, Client().get(new).status_code) == (410, 200)


def test_deactivating_closes_every_way_in(client, api, owner):
    script, browser, link = api(owner), Client(), create_sign_in_link(owner)
    browser.force_login(owner)

    client.post(reverse("accounts:deactivate", args=[owner.pk]))

    assert script.get("/api/projects").status_code == 401
    assert browser.get("/").status_code == 302
    assert Client().get(link).status_code == 410
    typed = {"login": "owner", "password": "correct horse"}
    assert "Account deactivated" in Client().post(reverse("account_login"), typed, follow=True).text


def test_a_site_admin_cannot_lock_themselves_out(client, site_admin):
    page = client.post(reverse("accounts:deactivate", args=[site_admin.pk]), follow=True)

    assert "cannot deactivate your own account" in page.text


def test_only_a_site_admin_manages_accounts(client, owner, site_admin):
    client.force_login(owner)

    assert client.get(reverse("accounts:list")).status_code == 403
    for name in ["new_link", "deactivate", "reactivate"]:
        assert client.post(reverse(f"accounts:{name}", args=[site_admin.pk])).status_code == 403
