import pytest
import requests
from allauth.socialaccount.models import SocialAccount, SocialToken
from allauth.socialaccount.providers.github.views import GitHubOAuth2Adapter
from django.contrib.auth import get_user
from django.core.exceptions import ImproperlyConfigured
from django.test import Client

from agentweaver.sign_in_providers import configured_providers
from projects.models import Role
from projects.people.accounts.actions import set_active
from projects.people.accounts.models import User
from projects.people.audit.models import AuditEntry
from projects.people.invitations.actions import invite
from tests.support.identity_provider import CLIENT_ID, CLIENT_SECRET, IdentityProvider

OIDC, GITHUB = "/accounts/oidc/sso/login/", "/accounts/github/login/"


@pytest.fixture
def start_provider(settings, monkeypatch, request):
    def start():
        server = IdentityProvider()
        request.addfinalizer(server.stop)
        monkeypatch.setenv("AGENTWEAVER_OIDC_ISSUER", server.url + "/")
        for name in ["OIDC", "GITHUB"]:
            monkeypatch.setenv(f"AGENTWEAVER_{name}_CLIENT_ID", CLIENT_ID)
            monkeypatch.setenv(f"AGENTWEAVER_{name}_CLIENT_SECRET", CLIENT_SECRET)
        for name, path in [
            ("authorize_url", "authorization_endpoint"),
            ("access_token_url", "token_endpoint"),
            ("profile_url", "user"),
            ("emails_url", "user/emails"),
        ]:
            monkeypatch.setattr(GitHubOAuth2Adapter, name, f"{server.url}/{path}")
        settings.SOCIALACCOUNT_PROVIDERS = configured_providers()
        return server

    return start


@pytest.fixture
def provider(db, start_provider):
    return start_provider()


def way_back(client, path=OIDC, **form):
    address = client.post(path, form).context["address"]
    return requests.get(address, allow_redirects=False).headers["Location"]


def through(client, path=OIDC, **form):
    return client.get(way_back(client, path, **form), follow=True)


@pytest.mark.parametrize("path", [OIDC, GITHUB])
def test_a_stranger_is_not_let_in(client, provider, path):
    assert "No account here is connected" in through(client, path).text
    assert not User.objects.exists()


@pytest.mark.parametrize(("path", "method"), [(OIDC, "OIDC"), (GITHUB, "GitHub")])
def test_an_invitation_admits_one_identity_which_can_then_return(
    client, provider, owner, project, path, method
):
    link = invite(owner, project, Role.VIEWER)[1]

    assert through(client, path, next=link).context["project"] == project
    ada = get_user(client)
    assert (ada.username, project.role_of(ada)) == ("ada", Role.VIEWER)
    assert not ada.has_usable_password()
    assert AuditEntry.objects.first().details["method"] == method
    assert not SocialToken.objects.exists()

    through(again := Client(), path)
    assert get_user(again) == ada
    provider.person["sub"] = "1816"
    assert "No account here is connected" in through(Client(), path, next=link).text


@pytest.mark.parametrize("path", [OIDC, GITHUB])
@pytest.mark.parametrize(
    ("email", "verified", "admitted"),
    [
        ("ada@Example.com", True, True),
        ("ada@example.com", False, False),
        ("ada@notexample.com", True, False),
        ("ada@example.com.example.org", True, False),
    ],
)
def test_the_operators_domains_admit_verified_addresses(
    client, settings, provider, path, email, verified, admitted
):
    settings.AGENTWEAVER_SIGN_UP_DOMAINS = ["example.com"]
    provider.person.update(email=email, email_verified=verified)

    through(client, path)
    assert get_user(client).is_authenticated == admitted


def test_admitting_everyone_holds_for_oidc_alone(client, settings, provider, project):
    settings.AGENTWEAVER_OIDC_ADMIT_ALL = True

    assert "No account here is connected" in through(client, GITHUB).text
    through(client)
    assert (get_user(client).username, project.role_of(get_user(client))) == ("ada", None)


@pytest.mark.parametrize("admit_all", [False, True])
def test_the_same_email_and_name_take_over_no_account(
    client, settings, provider, site_admin, admit_all
):
    settings.AGENTWEAVER_OIDC_ADMIT_ALL = admit_all
    User.objects.update(email="ada@example.com")
    provider.person["preferred_username"] = "Admin"

    through(client)
    assert get_user(client).is_authenticated == admit_all
    assert get_user(client).username.lower() != "admin"
    assert not SocialAccount.objects.filter(user=site_admin).exists()


def test_a_person_connects_and_disconnects_their_own_identity(client, provider, owner, outsider):
    client.force_login(owner)
    assert "You can now sign in" in through(client, process="connect").text
    disconnect = f"/accounts/methods/{SocialAccount.objects.get(user=owner).pk}/disconnect/"

    (other := Client()).force_login(outsider)
    assert "connected to another account" in through(other, process="connect").text
    assert other.post(disconnect).status_code == 404
    through(fresh := Client())
    assert get_user(fresh) == owner

    client.post(disconnect)
    assert "No account here is connected" in through(Client()).text


def test_the_only_way_in_cannot_be_disconnected(client, settings, provider):
    settings.AGENTWEAVER_OIDC_ADMIT_ALL = True
    through(client)

    client.post(f"/accounts/methods/{SocialAccount.objects.get().pk}/disconnect/")
    assert SocialAccount.objects.exists()


def test_neither_another_issuer_nor_a_deactivated_account_gets_in(
    client, provider, start_provider, owner
):
    client.force_login(owner)
    through(client, process="connect")

    User.objects.update(is_active=False)
    through(fresh := Client())
    assert "_auth_user_id" not in fresh.session
    User.objects.update(is_active=True)
    start_provider()
    assert "No account here is connected" in through(fresh).text


def test_after_reactivation_the_provider_has_to_vouch_again(client, provider, owner, site_admin):
    client.force_login(owner)
    through(client, process="connect")
    through(browser := Client())

    for active in (False, True):
        set_active(site_admin, owner, active=active)

    assert get_user(browser).is_anonymous
    through(browser)
    assert get_user(browser) == owner


@pytest.mark.parametrize(
    "claims", [{"aud": "other"}, {"iss": "http://127.0.0.1/other"}, {"exp": 1}, {"sub": "2"}]
)
def test_a_wrong_id_token_signs_nobody_in(client, settings, provider, claims):
    settings.AGENTWEAVER_OIDC_ADMIT_ALL = True
    provider.claims = claims

    assert "failed" in through(client).text
    assert not User.objects.exists()


def test_an_answer_serves_only_the_browser_that_asked(client, settings, provider):
    settings.AGENTWEAVER_OIDC_ADMIT_ALL = True

    assert "failed" in Client().get(way_back(client), follow=True).text
    assert not User.objects.exists()


def test_a_refusal_and_an_outage_are_put_into_words(client, provider):
    provider.error = "access_denied"
    assert "was cancelled" in through(client).text
    provider.is_down = True
    assert "could not be reached" in client.post(OIDC, follow=True).text


def test_without_a_provider_nothing_is_offered(client, db):
    assert "Continue with" not in client.get("/accounts/login/").text
    for path in [OIDC, GITHUB]:
        assert client.post(path).status_code == client.get(path + "callback/").status_code == 404


def test_half_a_setting_and_a_plain_http_issuer_are_refused(monkeypatch):
    monkeypatch.setenv("AGENTWEAVER_OIDC_ISSUER", "http://id.example.com")
    monkeypatch.setenv("AGENTWEAVER_OIDC_CLIENT_ID", CLIENT_ID)
    with pytest.raises(ImproperlyConfigured, match="AGENTWEAVER_OIDC_CLIENT_SECRET"):
        configured_providers()
    monkeypatch.setenv("AGENTWEAVER_OIDC_CLIENT_SECRET", CLIENT_SECRET)
    with pytest.raises(ImproperlyConfigured, match="https"):
        configured_providers()


@pytest.mark.slow
def test_an_invited_person_joins_through_the_provider_on_a_phone(
    live_server, transactional_db, start_provider, page, owner, project
):
    start_provider()
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto(live_server.url + invite(owner, project, Role.VIEWER)[1])
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    page.get_by_role("button", name="Continue with single sign-on").click()
    page.wait_for_url(live_server.url + project.get_absolute_url())
    assert project.role_of(User.objects.get(username="ada")) == Role.VIEWER
