import pytest
from django.core.exceptions import PermissionDenied
from django.urls import reverse

from projects.models import Role
from projects.people import members
from projects.refusals import Conflict

pytestmark = pytest.mark.postgresql


def test_an_owner_adds_promotes_and_removes_a_person(client, project, owner, outsider):
    client.force_login(owner)
    them = [project.pk, outsider.pk]

    client.post(reverse("projects:people", args=[project.pk]), {"username": "OUTSIDER", "role": 1})
    assert project.role_of(outsider) == Role.VIEWER
    client.post(reverse("projects:change_role", args=them), {"role": 2})
    assert project.role_of(outsider) == Role.CONTRIBUTOR
    client.post(reverse("projects:remove_member", args=them))
    assert project.role_of(outsider) is None


@pytest.mark.parametrize(
    ("username", "reason"), [("nobody", "Nobody has the username"), ("owner", "already in")]
)
def test_a_person_who_cannot_be_added_stays_in_the_form(client, project, owner, username, reason):
    client.force_login(owner)

    page = client.post(
        reverse("projects:people", args=[project.pk]), {"username": username, "role": 1}
    )

    assert reason in page.context["form"].errors["username"][0]
    assert project.role_of(owner) == Role.OWNER


def test_the_last_owner_can_neither_step_down_nor_be_removed(project, owner, site_admin):
    membership = project.memberships.get()

    with pytest.raises(Conflict, match="only owner"):
        members.change_role(owner, membership, Role.VIEWER)
    with pytest.raises(Conflict, match="only owner"):
        members.remove_member(site_admin, membership)


def test_an_owner_leaves_once_there_is_another_who_can_sign_in(project, owner, outsider):
    members.add_member(owner, project, "outsider", Role.OWNER)
    membership = project.memberships.get(user=owner)

    outsider.is_active = False
    outsider.save()
    with pytest.raises(Conflict):
        members.remove_member(owner, membership)

    outsider.is_active = True
    outsider.save()
    members.remove_member(owner, membership)
    assert project.role_of(owner) is None


def test_a_contributor_may_leave_and_nothing_more(project, contributor, viewer):
    with pytest.raises(PermissionDenied):
        members.change_role(contributor, contributor.memberships.get(), Role.OWNER)
    with pytest.raises(PermissionDenied):
        members.remove_member(contributor, viewer.memberships.get())

    members.remove_member(contributor, contributor.memberships.get())
    assert project.role_of(contributor) is None
