from datetime import timedelta

import pytest
from django.contrib.auth import get_user
from django.test import Client
from django.urls import reverse

from projects.people.accounts.actions import (
    create_sign_in_link,
    ensure_first_owner,
    use_sign_in_link,
)
from projects.people.accounts.models import SignInLink, User
from projects.refusals import Conflict

NEW_PASSWORD = {"new_password1": "battery staple", "new_password2": "battery staple"}


def try_password(client, password, username="owner"):
    return client.post(reverse("account_login"), {"login": username, "password": password})


def test_a_password_signs_in_whatever_the_case_of_the_username(client, owner):
    assert try_password(client, "correct horse", "Owner").url == "/"
    assert get_user(client) == owner


def test_five_wrong_passwords_lock_out_even_the_right_one(client, owner):
    for _ in range(5):
        try_password(client, "wrong")

    assert "Too many failed login attempts" in try_password(client, "correct horse").text
    assert get_user(client).is_anonymous


def test_the_admin_has_no_sign_in_of_its_own(client, site_admin):
    response = client.post("/admin/login/", {"username": "admin", "password": "correct horse"})

    assert response.url.startswith(reverse("account_login"))
    assert get_user(client).is_anonymous


def test_nobody_can_sign_up(client, db):
    assert client.get("/accounts/signup/").status_code == 404


def test_the_first_owner_is_made_once_without_a_password(db):
    User.objects.create_user("Admin")

    first = ensure_first_owner()

    assert (first.username, first.is_superuser, first.is_staff) == ("admin2", True, True)
    assert not first.has_usable_password()
    assert ensure_first_owner() == first


def test_a_link_survives_a_preview_then_sets_a_password_once(client, db):
    first = ensure_first_owner()
    link = create_sign_in_link(first)
    previewer = Client()

    assert previewer.get(link).status_code == previewer.head(link).status_code == 200
    assert get_user(previewer).is_anonymous
    assert client.post(link, NEW_PASSWORD).url == "/"
    assert get_user(client).check_password("battery staple")
    assert Client().post(link, {"skip": ""}).status_code == 410


def test_a_weak_password_does_not_use_the_link_up(client, owner):
    link = create_sign_in_link(owner)

    page = client.post(link, {"new_password1": "password", "new_password2": "password"})

    assert "too common" in page.text
    assert client.post(link, {"skip": ""}).status_code == 302
    assert get_user(client).check_password("correct horse")


def test_a_link_is_stored_hashed_and_only_one_of_two_racers_gets_it(owner):
    secret = create_sign_in_link(owner).split("/")[-2]
    assert secret not in str(SignInLink.objects.values().get())

    use_sign_in_link(owner, secret)
    with pytest.raises(Conflict):
        use_sign_in_link(owner, secret)


def test_an_expired_link_says_how_to_get_another(client, owner):
    page = client.post(create_sign_in_link(owner, timedelta(0)), {"skip": ""})

    assert "agentweaver login" in page.text
    assert get_user(client).is_anonymous


def test_opening_a_used_link_again_leads_on_for_someone_signed_in(client, owner):
    link = create_sign_in_link(owner)
    client.post(link, {"skip": ""})

    assert client.get(link).url == "/"


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [
        ("/accounts/tokens/", "/accounts/tokens/"),
        ("https://example.com/", "/"),
        ("//example.com/", "/"),
        ("/\\example.com/", "/"),
        ("word", "/"),
    ],
)
def test_a_link_leads_only_to_our_own_pages(client, owner, wanted, reached):
    assert client.post(f"{create_sign_in_link(owner)}?next={wanted}", {"skip": ""}).url == reached


def test_changing_the_password_signs_other_browsers_out(client, owner):
    other = Client()
    other.force_login(owner)
    client.force_login(owner)
    typed = {"oldpassword": "correct horse", "password1": "new stable", "password2": "new stable"}

    client.post(reverse("account_change_password"), typed)

    assert get_user(client).check_password("new stable")
    assert get_user(other).is_anonymous


def test_someone_who_skipped_the_password_can_choose_one_later(client, db):
    client.force_login(ensure_first_owner())

    assert "Choose a password" in client.get(reverse("account_change_password"), follow=True).text
    typed = {"password1": "new stable", "password2": "new stable"}
    client.post(reverse("account_set_password"), typed)

    assert get_user(client).check_password("new stable")
