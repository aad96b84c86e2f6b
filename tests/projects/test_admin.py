import pytest
from django.urls import reverse

from projects.models import Project, Role
from projects.people.accounts.actions import create_api_token, create_sign_in_link

pytestmark = pytest.mark.postgresql


@pytest.fixture(autouse=True)
def signed_in(client, site_admin):
    client.force_login(site_admin)


def url_of(row, view):
    name = f"admin:{row._meta.app_label}_{row._meta.model_name}_{view}"
    return reverse(name, args=[] if view == "changelist" else [row.pk])


def test_no_admin_page_shows_a_hash(client, project, owner):
    create_api_token(owner, "CI")
    create_sign_in_link(owner)
    token, link = owner.api_tokens.get(), owner.sign_in_links.get()
    starts = [token.digest[:6], link.digest[:6], owner.password.split("$")[-1][:6]]

    for row in [project, project.memberships.get(), owner, token, link]:
        for view in ["changelist", "change"]:
            page = client.get(url_of(row, view))
            assert page.status_code == 200
            assert not [start for start in starts if start in page.text]


def test_editing_a_project_obeys_the_same_rules_as_its_settings(client, project):
    client.post(url_of(project, "change"), {"name": "Journal", "default_branch": "gone"})
    assert Project.objects.get().name == "Notes"

    client.post(url_of(project, "change"), {"name": "Journal", "default_branch": "trunk"})
    assert Project.objects.get().name == "Journal"


def test_the_admin_adds_a_member_but_keeps_the_last_owner(client, project, owner, outsider):
    membership = project.memberships.get()
    added = {"project": project.pk, "username": "outsider", "role": Role.VIEWER}

    client.post(reverse("admin:projects_membership_add"), added)
    client.post(url_of(membership, "change"), {"role": Role.VIEWER})
    client.post(url_of(membership, "delete"), {"post": "yes"})

    assert (project.role_of(owner), project.role_of(outsider)) == (Role.OWNER, Role.VIEWER)


def test_deleting_a_project_keeps_its_repository(client, project, checkout):
    client.post(url_of(project, "delete"), {"post": "yes"})

    assert not Project.objects.exists()
    assert checkout.read("README.md")


def test_a_site_admin_promotes_others_and_cannot_demote_themselves(client, site_admin, owner):
    client.post(url_of(owner, "change"), {"is_active": "on", "is_superuser": "on"})
    client.post(url_of(site_admin, "change"), {"is_active": "on"})

    for user in [owner, site_admin]:
        user.refresh_from_db()
        assert (user.is_superuser, user.is_staff) == (True, True)
