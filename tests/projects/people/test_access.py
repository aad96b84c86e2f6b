import pytest
from django.core.exceptions import PermissionDenied
from django.http import Http404

from projects.models import Role
from projects.people.access import get_project

pytestmark = pytest.mark.postgresql


def test_a_project_does_not_exist_for_an_outsider(project, outsider):
    with pytest.raises(Http404):
        get_project(outsider, project.pk)


def test_a_member_is_told_the_role_they_lack(project, viewer):
    with pytest.raises(PermissionDenied, match="Contributor"):
        get_project(viewer, project.pk, Role.CONTRIBUTOR)


def test_a_site_admin_owns_every_project(project, site_admin):
    assert get_project(site_admin, project.pk, Role.OWNER) == project
