from urllib.parse import urlsplit

import pytest
from django.test import Client
from django.utils import timezone

from projects.models import Role
from projects.people.accounts.models import User
from projects.people.audit.models import AuditEntry
from projects.people.invitations import actions
from projects.people.invitations.models import Invitation
from projects.refusals import Conflict

NEWCOMER = {"username": "ada", "password": "seven blue kites", "repetition": "seven blue kites"}


@pytest.fixture
def link(owner, project):
    return actions.invite(owner, project, Role.CONTRIBUTOR)[1]


@pytest.fixture
def invite(project):
    def invite_as(user, email=""):
        browser = Client()
        browser.force_login(user)
        data = {"invite-role": Role.VIEWER, "invite-email": email}
        return browser.post(f"/projects/{project.pk}/settings/people/invite/", data)

    return invite_as


def test_a_newcomer_makes_an_account_and_the_link_works_once(client, project, link):
    assert "Join Notes" in client.get(link).text
    assert client.post(link, NEWCOMER, follow=True).context["project"] == project

    ada = User.objects.get(username="ada")
    assert (project.role_of(ada), ada.is_staff) == (Role.CONTRIBUTOR, False)
    assert ada.check_password("seven blue kites")
    assert Client().post(link, {**NEWCOMER, "username": "eve"}).status_code == 410
    assert [entry.action for entry in project.audit_entries.all()] == [
        "invitation.accepted",
        "invitation.created",
    ]


def test_someone_with_an_account_signs_in_and_joins(client, project, outsider, link):
    credentials = {"login": "outsider", "password": "correct horse", "next": link}
    assert "Join as outsider" in client.post("/accounts/login/", credentials, follow=True).text
    assert project.role_of(outsider) is None

    client.post(link)
    assert project.role_of(outsider) == Role.CONTRIBUTOR


@pytest.mark.postgresql
def test_an_invitation_raises_a_role_and_never_lowers_one(owner, viewer, project):
    for person in [owner, viewer]:
        actions.accept(person, actions.invite(owner, project, Role.CONTRIBUTOR)[0])

    assert (project.role_of(owner), project.role_of(viewer)) == (Role.OWNER, Role.CONTRIBUTOR)


@pytest.mark.parametrize(
    ("mistake", "field"),
    [
        ({"username": "OWNER"}, "username"),
        ({"username": "two words"}, "username"),
        ({"password": "password", "repetition": "password"}, "password"),
        ({"repetition": "other"}, "repetition"),
    ],
)
def test_a_mistake_is_named_and_keeps_the_link_open(client, link, mistake, field):
    assert list(client.post(link, NEWCOMER | mistake).context["form"].errors) == [field]
    assert client.post(link, NEWCOMER).status_code == 302


@pytest.mark.parametrize(
    "close",
    [
        lambda owner: actions.revoke(owner, Invitation.objects.get()),
        lambda owner: Invitation.objects.update(expires_at=timezone.now()),
        lambda owner: owner.memberships.update(role=Role.CONTRIBUTOR),
        lambda owner: User.objects.update(is_active=False),
    ],
    ids=["revoked", "expired", "inviter stepped down", "inviter deactivated"],
)
def test_a_closed_invitation_makes_no_account(client, owner, link, close):
    read_before = Invitation.objects.get()
    close(owner)

    assert client.post(link, NEWCOMER).status_code == 410
    with pytest.raises(Conflict):
        actions.accept_as_newcomer(read_before, "ada", None)
    assert not User.objects.filter(username="ada").exists()


def test_the_operator_can_keep_new_accounts_for_site_admins(
    client, settings, site_admin, project, link
):
    settings.AGENTWEAVER_OWNERS_INVITE_NEWCOMERS = False

    assert "Create an account" not in client.get(link).text
    client.post(link, NEWCOMER)
    assert not User.objects.filter(username="ada").exists()
    assert client.post(actions.invite(site_admin, project, Role.VIEWER)[1], NEWCOMER).url


def test_the_link_is_emailed_if_it_can_be_and_stored_nowhere(settings, owner, invite, mailoutbox):
    assert "This server has no email set up" in invite(owner, "ada@example.com").text
    settings.AGENTWEAVER_EMAIL_URL = "memorymail://"
    settings.AGENTWEAVER_PUBLIC_URL = "https://agents.example.com"

    link = invite(owner, "ada@example.com").context["link"]

    [mail] = mailoutbox
    assert (mail.to, link in mail.body) == (["ada@example.com"], True)
    assert link.startswith("https://agents.example.com/invitations/")
    stored = str([*Invitation.objects.values(), *AuditEntry.objects.values()])
    assert urlsplit(link).path.split("/")[2] not in stored


def test_open_invitations_are_limited(monkeypatch, owner, invite):
    monkeypatch.setattr(actions, "MAX_OPEN_INVITATIONS", 1)
    invite(owner)

    assert "Revoke one first" in invite(owner).text


@pytest.mark.parametrize(
    ("person", "status"), [("contributor", 403), ("viewer", 403), ("outsider", 404)]
)
def test_only_an_owner_invites_lists_and_revokes(
    client, request, owner, project, invite, person, status
):
    invitation, _ = actions.invite(owner, project, Role.OWNER, "ada@example.com")
    people = f"/projects/{project.pk}/settings/people/"
    revoke = f"{people}invitations/{invitation.pk}/revoke/"
    client.force_login(user := request.getfixturevalue(person))

    assert invite(user).status_code == client.post(revoke).status_code == status
    assert "ada@" not in client.get(people).text
    client.force_login(owner)
    assert "ada@" in client.get(people).text
    assert "ada@" not in client.post(revoke, follow=True).text
