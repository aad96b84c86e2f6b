"""What was handed out before an account was deactivated stays dead when it is reactivated."""

import pytest
from django.contrib.auth import get_user
from django.test import Client
from django.urls import reverse
from django.utils.crypto import salted_hmac

from projects.models import Role
from projects.people.accounts.actions import create_sign_in_link, set_active
from projects.people.accounts.models import User
from projects.people.invitations.actions import invite
from runs.web.access import may_still_watch


def on_the_page(admin, person):
    for name in ("deactivate", "reactivate"):
        admin.post(reverse(f"accounts:{name}", args=[person.pk]))


def in_the_django_admin(admin, person):
    for fields in ({}, {"is_active": "on"}):
        admin.post(reverse("admin:accounts_user_change", args=[person.pk]), fields)


def after_the_first_release_deactivated_it(admin, person):
    User.objects.filter(pk=person.pk).update(is_active=False)
    admin.post(reverse("accounts:reactivate", args=[person.pk]))


@pytest.mark.parametrize(
    "suspend", [on_the_page, in_the_django_admin, after_the_first_release_deactivated_it]
)
def test_only_the_password_works_again(suspend, client, site_admin, api, owner, project):
    script, browser, link = api(owner), Client(), create_sign_in_link(owner)
    _, invitation = invite(owner, project, Role.OWNER)
    browser.force_login(owner)
    client.force_login(site_admin)

    suspend(client, owner)

    assert script.get("/api/projects").status_code == 401
    assert browser.get("/").status_code == 302
    assert [Client().get(each).status_code for each in (link, invitation)] == [410, 410]
    assert not may_still_watch(owner, project)  # As an event stream that was open all along asks.
    browser.post(reverse("account_login"), {"login": "owner", "password": "correct horse"})
    assert browser.get("/").status_code == 200
    assert may_still_watch(get_user(browser), project)


def test_saving_an_active_account_signs_nobody_out(client, site_admin, api, owner):
    script = api(owner)
    client.force_login(owner)

    set_active(site_admin, owner, active=True)

    assert (client.get("/").status_code, script.get("/api/projects").status_code) == (200, 200)


def test_a_session_of_the_first_release_is_still_good(client, owner):
    client.force_login(owner)
    session = client.session
    salt = "django.contrib.auth.models.AbstractBaseUser.get_session_auth_hash"
    session["_auth_user_hash"] = salted_hmac(salt, owner.password, algorithm="sha256").hexdigest()
    session.save()

    assert client.get("/").status_code == 200
