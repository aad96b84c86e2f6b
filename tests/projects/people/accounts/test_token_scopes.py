from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.urls import reverse
from django.utils import timezone

from projects import actions
from projects.models import Project, Role
from projects.people.accounts.actions import create_api_token, invite
from projects.people.accounts.authentication import user_for_token
from projects.people.accounts.models import ApiToken
from runs.web.access import may_still_watch


@pytest.fixture
def other(owner):
    other = Project.objects.create(name="Other", origin="blank", default_branch="main")
    other.memberships.create(user=owner, role=Role.OWNER)
    return other


@pytest.fixture(params=["owner", "site_admin"])
def holder(request, project):
    return request.getfixturevalue(request.param)


def test_a_read_only_token_reads_and_changes_nothing(api, holder, project):
    client, url = api(holder, read_only=True), f"/api/projects/{project.pk}"

    assert client.get(url).json()["name"] == "Notes"
    for refused in (
        client.patch(url, {"name": "Changed"}),
        client.delete(f"{url}/members/owner"),
        client.post("/api/projects", {"name": "New"}),
        client.post("/api/blueprints/generate", {"description": "A team that writes manuals"}),
    ):
        assert refused.json() == {"error": "forbidden", "message": "This API token is read-only."}


def test_a_token_for_one_project_sees_no_other_and_makes_none(api, holder, project, other):
    client = api(holder, project=project)

    assert [each["name"] for each in client.get("/api/projects").json()["items"]] == ["Notes"]
    assert client.patch(f"/api/projects/{project.pk}", {"name": "Mine"}).status_code == 200
    assert client.get(f"/api/projects/{other.pk}").status_code == 404
    assert "one project" in client.post("/api/projects", {"name": "New"}).json()["message"]


def test_a_token_for_one_project_sees_no_private_blueprint(api, owner, project):
    first = api(owner).get("/api/blueprints").json()["blueprints"][0]["id"]
    saved = api(owner).post(f"/api/blueprints/{first}/fork").json()["id"]

    assert api(owner, read_only=True).get(f"/api/blueprints/{saved}").status_code == 200
    assert api(owner, read_only=True).delete(f"/api/blueprints/{saved}").status_code == 403
    assert api(owner, project=project).get(f"/api/blueprints/{saved}").status_code == 404


def test_the_actions_hold_the_scope_whichever_way_they_are_reached(site_admin, project, other):
    user = user_for_token(create_api_token(site_admin, "Narrow", project=project))

    for attempt in (
        lambda: actions.rename_project(user, other, "Changed"),
        lambda: invite(user, "friend"),
        lambda: create_api_token(user, "Wider"),
    ):
        with pytest.raises(PermissionDenied):
            attempt()
    with pytest.raises(TypeError, match="narrowed"):
        user.save()


def test_a_token_gives_no_more_than_its_holder_has(api, viewer, project, other):
    assert api(viewer, project=other).get(f"/api/projects/{other.pk}").status_code == 404
    url = f"/api/projects/{project.pk}"
    assert api(viewer, project=project).patch(url, {"name": "Mine"}).status_code == 403


def test_the_token_of_a_deleted_project_does_not_widen(api, owner, project, other):
    client = api(owner, project=other)
    other.delete()

    assert client.get("/api/projects").json()["items"] == []


@pytest.mark.parametrize("how", ["expiry", "revocation"])
def test_the_end_of_a_token_closes_its_open_streams(owner, start, how):
    run, secret = start(), create_api_token(owner, "CI", lifetime=timedelta(days=1))
    user = user_for_token(secret)
    assert may_still_watch(user, run.project)

    if how == "expiry":
        ApiToken.objects.update(expires_at=timezone.now())
    else:
        ApiToken.objects.all().delete()

    assert not may_still_watch(user, run.project)
    assert user_for_token(secret) is None


def test_the_page_and_the_admin_show_a_scope_and_an_expiry(client, owner, site_admin, project):
    client.force_login(owner)
    form = {"name": "CI", "read_only": "on", "project": project.pk, "lifetime": "30"}
    page = " ".join(client.post(reverse("accounts:tokens"), form).text.split())

    token = ApiToken.objects.get()
    assert (token.read_only, token.project_id) == (True, project.pk)
    assert (token.expires_at - timezone.now()).days == 29
    assert "Read-only in Notes" in page
    ApiToken.objects.update(expires_at=timezone.now())
    assert "Expired" in client.get(reverse("accounts:tokens")).text
    client.force_login(site_admin)
    assert "Notes" in client.get(reverse("admin:accounts_apitoken_changelist")).text
    assert "Notes" in client.get(reverse("admin:accounts_apitoken_change", args=[token.pk])).text


def test_the_page_offers_only_ones_own_projects(client, outsider, project):
    client.force_login(outsider)
    page = client.post(reverse("accounts:tokens"), {"name": "CI", "project": project.pk})

    assert "Notes" not in page.text
    assert not ApiToken.objects.exists()
